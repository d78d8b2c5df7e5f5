format: 1
name: coin
description: Every key of format 1
training:
  method: baum-welch
  tolerance: 1.0e-07
  log_likelihoods:
  - -12.5
min_length: 3
alphabet: HT
states: [Fair, Loaded, Swap]
island: [Loaded]
silent: [Swap]
start: {Swap: 1.0}
end: {Fair: 0.01}
transitions:
  Fair: {Fair: 0.9, Swap: 0.09}
  Loaded: {Loaded: 0.8, Swap: 0.2}
  Swap: {Fair: 0.5, Loaded: 0.5}
emissions:
  Fair: [0.5, 0.5]
  Loaded: [1.0e-05, 0.99999]
