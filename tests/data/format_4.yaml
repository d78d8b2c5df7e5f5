format: 4
description: The key that format 4 adds
floors: {cpg: 0.02}
ceiling: 0.95
classes: 2
switches:
- [1, 0.01]
- [1.0e-6, 1]
weights: |
  A 1 1 1 1 1 1 1 1
  C 1 1 1 1 1 1 0.2 1
  G 1 1 1 1 1 1 1 1
  T 1 1 1 1 1 1 1 1
