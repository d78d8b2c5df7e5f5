"""Write a model as YAML that a person can read and that loses no digit."""

from collections.abc import Sequence
from itertools import compress, pairwise
from typing import Any

import numpy as np
import yaml

from cpgfind.core.arrays import Floats, Integers
from cpgfind.formats.model_reader import DEFAULT_ALPHABET, FORMAT, implied_emission
from cpgfind.hmm.model import Model

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_LONGEST_LIST = 8


def model_text(model: Model) -> str:
    states = model.states
    head: dict[str, Any] = {"format": FORMAT}
    notes = {"name": model.name, "description": model.description, "training": dict(model.training)}
    head |= {key: value for key, value in notes.items() if value}
    head["min_length"] = model.min_length
    if model.alphabet != DEFAULT_ALPHABET:
        head["alphabet"] = model.alphabet

    body: dict[str, Any] = {"states": list(states)}
    if model.island.tolist() != [state.endswith("+") for state in states]:
        body["island"] = list(compress(states, model.island))
    if model.silent.any():
        body["silent"] = list(compress(states, model.silent))
    for key, vector in (("start", model.start), ("end", model.end)):
        if vector is not None:
            body[key] = _vector(states, vector)

    sources, targets, probabilities = model.transitions
    bounds = pairwise(np.searchsorted(sources, np.arange(model.size + 1)))
    tables = {
        "transitions": {
            state: _row(states, targets[first:last], probabilities[first:last])
            for state, (first, last) in zip(states, bounds, strict=True)
        },
        "emissions": {
            state: _vector(model.alphabet, row)
            for state, row in zip(states, model.emissions, strict=True)
            if row.any() and not _is_implied(state, model.alphabet, row)
        },
    }
    tables = {key: rows for key, rows in tables.items() if rows}
    # Each row keeps to one line, so that a table can be read down its columns.
    return _dump(head, False, 100) + _dump(body, None, 100) + _dump(tables, None, 1 << 30)


def _dump(data: dict[str, Any], flow: bool | None, width: int) -> str:
    return yaml.dump(
        data,
        Dumper=_DUMPER,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=flow,
        width=width,
    )


def _is_implied(state: str, alphabet: str, row: Floats) -> bool:
    symbol = implied_emission(state, alphabet)
    return symbol is not None and row[symbol] == 1 and np.count_nonzero(row) == 1


def _vector(names: Sequence[str], values: Floats) -> list[float] | dict[str, float]:
    columns = np.flatnonzero(values)
    return _row(names, columns, values[columns])


def _row(names: Sequence[str], columns: Integers, values: Floats) -> list[float] | dict[str, float]:
    if len(columns) == len(names) <= _LONGEST_LIST:
        return list(values.tolist())
    return {names[column]: value for column, value in zip(columns, values.tolist(), strict=True)}
