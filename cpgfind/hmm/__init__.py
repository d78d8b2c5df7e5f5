"""Discrete hidden Markov models and their algorithms. Nothing here knows of DNA or files."""
