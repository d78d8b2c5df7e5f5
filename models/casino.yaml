format: 1
name: casino
description: The occasionally dishonest casino of Durbin et al. (1998), chapter 3
states: [Fair, Loaded]
alphabet: "123456"
island: [Loaded]
start: [0.5, 0.5]
transitions:
  Fair: [0.95, 0.05]
  Loaded: [0.1, 0.9]
emissions:
  Fair: [0.16666666666666666, 0.16666666666666666, 0.16666666666666666, 0.16666666666666666, 0.16666666666666666, 0.16666666666666666]
  Loaded: [0.1, 0.1, 0.1, 0.1, 0.1, 0.5]
