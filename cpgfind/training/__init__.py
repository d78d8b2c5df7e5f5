"""Estimating models from sequence, with labels or without. `plan.py` chooses among the methods."""
