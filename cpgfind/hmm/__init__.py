"""Discrete hidden Markov models and their algorithms, free of files and commands."""

from importlib.util import find_spec

if str(getattr(find_spec(f"{__name__}._recurrence"), "origin", "")).endswith(".py"):
    raise ImportError(
        "this copy of cpgfind is not compiled: leave its checkout to use an installed one, "
        "or run `pip install -e .` there"
    )
