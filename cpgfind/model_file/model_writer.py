"""Write a model as YAML that a person can read and that loses no digit."""

from collections.abc import Sequence
from itertools import compress, pairwise
from textwrap import indent
from typing import Any

import numpy as np
import yaml

from cpgfind.core.arrays import Floats, Integers
from cpgfind.hmm import chains
from cpgfind.hmm.model import USUAL_CEILING, Model
from cpgfind.model_file.chain_table import table_text
from cpgfind.model_file.model_reader import DEFAULT_ALPHABET, FORMAT, implied_emission

_LONGEST_LIST = 8
_ONE_LINE = 1 << 30


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """Also takes numpy's numbers, which a caller may have given as options."""


_Dumper.add_multi_representer(np.generic, lambda dumper, value: dumper.represent_data(value.item()))


def model_text(model: Model) -> str:
    head: dict[str, Any] = {"format": FORMAT}
    notes = {"name": model.name, "description": model.description, "training": dict(model.training)}
    head |= {key: value for key, value in notes.items() if value}
    head["min_length"] = model.min_length
    if model.floors:
        head["floors"] = model.floors._asdict()
    if model.end_bonus != 1:
        head["end_bonus"] = model.end_bonus
    if model.ceiling != USUAL_CEILING:
        head["ceiling"] = model.ceiling
    if model.alphabet != DEFAULT_ALPHABET:
        head["alphabet"] = model.alphabet
    return _dump(head, False, 100) + (_chains(model) or _listed_states(model))


def _chains(model: Model) -> str | None:
    """The compact form, if the model is of chains with more than one base of context."""
    shape = chains.shape_of(model)
    if shape is None or shape[1] == 1:
        return None
    table, signs = chains.as_table(model), chains.SIGNS[: shape[0]]
    if chains.chain_model(table).states != model.states:
        return None
    body: dict[str, Any] = {}
    if model.start is not None:
        shares = 4 * model.start[:: model.size // len(signs)]
        is_by_class = np.array_equal(chains.start_by_class(shares, model.size), model.start)
        body["start"] = shares.tolist() if is_by_class else _vector(model.states, model.start)
    # Training by counts replaces the transitions, and then the factors no longer give them.
    if model.factors and np.array_equal(
        chains.as_table(chains.factored_model(model.factors)), table
    ):
        body["switches"] = model.factors.switches.tolist()
        weights, titles = model.factors.weights, [f"{{}}{sign}" for sign in signs]
    else:
        weights = table.reshape(-1, *table.shape[2:])
        titles = [f"{source}>{{}}{target}" for source in signs for target in signs]
    rows = indent(table_text(weights, titles), "  ")
    return f"classes: {len(signs)}\n{_dump(body, None, 100) if body else ''}weights: |\n{rows}"


def _listed_states(model: Model) -> str:
    states = model.states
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
    return _dump(body, None, 100) + _dump(tables, None, _ONE_LINE)


def _dump(data: dict[str, Any], flow: bool | None, width: int) -> str:
    return yaml.dump(
        data,
        Dumper=_Dumper,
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
