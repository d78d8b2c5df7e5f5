format: 2
name: small
description: Every key that format 2 adds
min_length: 100
floors: {cpg: 0.02, gc: 0.4, window: 300}
classes: 3
start: [0, 0.8, 0.2]
switches:
- [1, 0.5, 0]
- [0.25, 1, 0.25]
- [0, 0.5, 1]
weights: |
  # A+ C+ G+ T+ A- C- G- T- A-- C-- G-- T--
  A 1  1  1  1  1  1  1  1  1   1   1   1
  C 2  2  4  2  2  2  0  2  1   1   1   1
  G 1  1  1  1  1  1  1  1  1   1   1   1
  T 1  1  1  1  1  1  1  1  1   1   1   1
