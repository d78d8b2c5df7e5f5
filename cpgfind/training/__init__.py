"""Estimating models from sequence, with labels or without. methods.py lists the ways."""
