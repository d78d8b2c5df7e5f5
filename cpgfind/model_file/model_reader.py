"""Read and check a model file. docs/model-file.md describes the format."""

import logging
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from cpgfind.core.arrays import Flags, Floats
from cpgfind.errors import ModelError
from cpgfind.formats.input_streams import display_name
from cpgfind.hmm import chains
from cpgfind.hmm.model import (
    FLOORS_NEED,
    MAX_STATES,
    MAX_TRANSITIONS,
    MOST_CPG,
    USUAL_CEILING,
    Factors,
    Floors,
    Model,
    Transitions,
)
from cpgfind.model_file.chain_table import read_table
from cpgfind.model_file.yaml_nodes import plain_data, read_nodes
from cpgfind.model_file.yaml_values import ValueReader

log = logging.getLogger(__name__)

FORMAT = 4
DEFAULT_ALPHABET = chains.BASES
_ROW_TOLERANCE = 0.005
_GREATEST_BONUS = 1e20
_LONGEST_WINDOW = 100_000
_HIGHEST_CEILING = 100
_COMMON_KEYS = ("format", "name", "description", "training", "start")
_CALLING_KEYS = ("min_length", "floors", "end_bonus", "ceiling")
_STATE_KEYS = ("states", "transitions", "alphabet", "island", "silent", "end", "emissions")
_CHAIN_KEYS = ("classes", "weights", "switches")
_NAMED_BY_BASES = re.compile(r"[ACGT]*([ACGT])(\+|-+)")

Row = dict[int, float]


def implied_emission(state: str, alphabet: str) -> int | None:
    """The symbol that a state such as `G+` or `TACG-` emits by virtue of its name."""
    match = _NAMED_BY_BASES.fullmatch(state.upper())
    symbol = alphabet.upper().find(match[1]) if match else -1
    return symbol if symbol >= 0 else None


def read_model(path: str) -> Model:
    return _Reader(display_name(path), read_nodes(path)).model()


class _Reader(ValueReader):
    """A file lists its states and transitions or, for chains with context, implies them."""

    def __init__(self, source: str, root: Node) -> None:
        super().__init__(source)
        self.bad_sums: list[tuple[Node, str]] = []
        # The version comes first, because a newer file may well have keys that are new.
        for key, value in root.value if isinstance(root, MappingNode) else ():
            if key.value == "format" and (version := self.whole_number(value, "format")) > FORMAT:
                raise self.error(value, f"format {version} needs a newer cpgfind")
        self.fields = self.mapping(
            root, (*_COMMON_KEYS, *_CALLING_KEYS, *_STATE_KEYS, *_CHAIN_KEYS), "key"
        )
        self.is_chains = "weights" in self.fields
        own, others = (_CHAIN_KEYS, _STATE_KEYS) if self.is_chains else (_STATE_KEYS, _CHAIN_KEYS)
        for key in own[:2]:
            if key not in self.fields:
                raise self.error(root, f"the key '{key}' is missing")
        for key in others:
            if key in self.fields:
                raise self.error(self.fields[key], f"'{key}' does not go with '{own[1]}'")

    def model(self) -> Model:
        model = self.read_chains() if self.is_chains else self.read_listed_states()
        shortest = self.fields.get("min_length")
        model = replace(
            model,
            start=self.read_start(),
            min_length=self.whole_number(shortest, "min_length") if shortest else 1,
            floors=self.read_floors(model),
            end_bonus=self.read_end_bonus(),
            ceiling=self.read_ceiling(),
            name=self.free_text("name"),
            description=self.free_text("description"),
            training=self.read_training(),
        )
        if self.bad_sums:
            rows = "; ".join(message for _, message in self.bad_sums[:5])
            raise self.error(self.bad_sums[0][0], f"a row must sum to 1, but {rows}")
        try:
            model.silent_order()
        except ModelError as error:
            raise self.error(self.fields["silent"], str(error)) from None
        sources, targets, _ = model.transitions
        if len(set(model.island)) > 1 and (model.island[sources] == model.island[targets]).all():
            log.warning(
                "%s: no transition leads into an island or out of one, so none can be found within "
                "a sequence; give the switches between the two kinds of state a small probability",
                self.source,
            )
        return model

    def read_listed_states(self) -> Model:
        self.states, self.alphabet = self.read_states(), self.read_alphabet()
        silent, end = self.state_flags("silent"), self.read_end()
        if silent.all():
            raise self.error(self.fields["silent"], "every state is silent")
        return Model(
            states=tuple(self.states),
            alphabet=self.alphabet,
            transitions=self.read_transitions(end),
            emissions=self.read_emissions(silent),
            island=self.read_island(),
            end=end,
        )

    def read_chains(self) -> Model:
        self.classes = classes = self.whole_number(self.fields["classes"], "classes")
        if not 2 <= classes <= len(chains.SIGNS):
            raise self.error(
                self.fields["classes"], f"there may be 2 to {len(chains.SIGNS)} classes"
            )
        node = self.fields["weights"]
        if not isinstance(node, ScalarNode) or node.style != "|":
            raise self.error(node, "expected 'weights: |', and then a line for each context")
        groups = classes if "switches" in self.fields else classes**2
        weights = read_table(self.text(node), groups, self.source, node.start_mark.line + 2)
        if "switches" in self.fields:
            model = chains.factored_model(Factors(self.read_switches(), weights))
        else:
            model = chains.chain_model(weights.reshape(classes, classes, -1, 4))
        totals = model.transitions.row_sums(model.size)
        worst = int(np.abs(totals - 1).argmax())
        if self.total(node, [totals[worst]], f"row {model.states[worst]}") != 1:
            model = replace(model, transitions=model.transitions.normalised(model.size))
        self.states = {state: number for number, state in enumerate(model.states)}
        return model

    # The keys of the file

    def read_switches(self) -> Floats:
        field = self.fields["switches"]
        rows = list(map(self.items, self.items(field)))
        if [len(row) for row in rows] != [self.classes] * self.classes:
            raise self.error(
                field, f"'switches' needs {self.classes} rows of {self.classes} numbers"
            )
        return np.array(
            [[self.number(n, 1e100, "a number from 0 up") for n in row] for row in rows]
        )

    def read_start(self) -> Floats | None:
        node = self.fields.get("start")
        if node is None:
            return None
        if self.is_chains and isinstance(node, SequenceNode):
            signs = {sign: number for number, sign in enumerate(chains.SIGNS[: self.classes])}
            shares = self.vector(self.distribution(node, signs, "start"))[: self.classes]
            return chains.start_by_class(shares, len(self.states))
        return self.vector(self.distribution(node, self.states, "start"))

    def read_floors(self, model: Model) -> Floors | None:
        field = self.fields.get("floors")
        if field is None or not field.value:
            return None
        nodes = self.mapping(field, Floors._fields, "floor")
        cpg, gc = (
            self.number(nodes[key], most, f"a share from 0 to {most:g}") if key in nodes else 0.0
            for key, most in (("cpg", MOST_CPG), ("gc", 1))
        )
        floors = Floors(cpg, gc)
        if "window" in nodes:
            floors = floors._replace(window=self.whole_number(nodes["window"], "window"))
        if not 2 <= floors.window <= _LONGEST_WINDOW:
            raise self.error(field, f"the window has from 2 to {_LONGEST_WINDOW:,} bases")
        if not (cpg or gc):
            return None
        if not model.takes_floors:
            raise self.error(field, f"'floors' needs {FLOORS_NEED}")
        return floors

    def read_end_bonus(self) -> float:
        node, expected = self.fields.get("end_bonus"), f"a number from 1 to {_GREATEST_BONUS:g}"
        bonus = self.number(node, _GREATEST_BONUS, expected) if node else 1
        if node and bonus < 1:
            raise self.error(node, f"'end_bonus' must be {expected}")
        return bonus

    def read_ceiling(self) -> float:
        node, expected = self.fields.get("ceiling"), f"a ratio from 0 to {_HIGHEST_CEILING}"
        return self.number(node, _HIGHEST_CEILING, expected) if node else USUAL_CEILING

    def read_states(self) -> dict[str, int]:
        nodes, states = self.items(self.fields["states"]), {}
        if not 0 < len(nodes) <= MAX_STATES:
            raise self.error(self.fields["states"], f"a model has from 1 to {MAX_STATES:,} states")
        for number, node in enumerate(nodes):
            name = self.text(node)
            if name in states:
                raise self.error(node, f"the state {name!r} is listed twice")
            if not name or not name.isprintable() or len(name) > 255:
                raise self.error(node, "a state's name has from 1 to 255 printable characters")
            states[name] = number
        return states

    def read_alphabet(self) -> str:
        node = self.fields.get("alphabet")
        if node is None:
            return DEFAULT_ALPHABET
        symbols = [self.text(item) for item in self.items(node)]
        alphabet = "".join(symbols)
        if isinstance(node, SequenceNode) and any(len(symbol) != 1 for symbol in symbols):
            raise self.error(node, "each symbol of the alphabet is one character")
        if not re.fullmatch(r"[!-=?-~]+", alphabet) or len(set(alphabet)) < len(alphabet):
            raise self.error(
                node, "the alphabet needs distinct ASCII symbols, with no space or '>'"
            )
        return alphabet

    def read_island(self) -> Flags:
        if "island" in self.fields:
            return self.state_flags("island")
        return np.array([state.endswith("+") for state in self.states])

    def read_end(self) -> Floats | None:
        node = self.fields.get("end")
        if node is None:
            return None
        end = self.vector(self.row(node, self.states, "end"))
        if not end.any():
            raise self.error(node, "'end' lets no state stop")
        return end

    def read_transitions(self, end: Floats | None) -> Transitions:
        """Also rescales `end`, in place, along with each row."""
        field = self.fields["transitions"]
        nodes, rows = self.row_nodes(field), []
        for state, number in self.states.items():
            stop = 0.0 if end is None else float(end[number])
            node = nodes.get(state)
            if node is None and not stop:
                raise self.error(field, f"'transitions' has no row for the state {state!r}")
            row = self.row(node, self.states, f"row {state}") if node else {}
            total = self.total(node or field, [*row.values(), stop], f"row {state}")
            rows.append({target: value / total for target, value in row.items()})
            if end is not None:
                end[number] /= total
        if sum(map(len, rows)) > MAX_TRANSITIONS:
            raise self.error(field, f"a model has at most {MAX_TRANSITIONS:,} transitions")
        return Transitions.from_unsorted(
            np.repeat(np.arange(len(rows)), [len(row) for row in rows]),
            np.array([target for row in rows for target in row], np.int64),
            np.array([value for row in rows for value in row.values()]),
        )

    def read_emissions(self, silent: Flags) -> Floats:
        field = self.fields.get("emissions")
        nodes = self.row_nodes(field) if field else {}
        symbols = {symbol: number for number, symbol in enumerate(self.alphabet)}
        emissions = np.zeros((len(self.states), len(symbols)))
        for state, number in self.states.items():
            node = nodes.get(state)
            if silent[number]:
                if node and self.row(node, symbols, f"emissions of {state}"):
                    raise self.error(node, f"the silent state {state!r} cannot emit")
            elif node:
                row = self.distribution(node, symbols, f"emissions of {state}")
                emissions[number, list(row)] = list(row.values())
            elif (symbol := implied_emission(state, self.alphabet)) is not None:
                emissions[number, symbol] = 1
            else:
                message = f"the state {state!r} needs a row in 'emissions', or a place in 'silent'"
                raise self.error(field or self.fields["states"], message)
        return emissions

    def read_training(self) -> dict[str, Any]:
        node = self.fields.get("training")
        if node is None or not node.value:
            return {}
        try:
            data = plain_data(node)
        except ValueError as error:
            raise self.error(node, f"cannot read 'training': {error}") from None
        return data if isinstance(data, dict) else {"note": data}

    def free_text(self, key: str) -> str:
        node = self.fields.get(key)
        if node and not isinstance(node, ScalarNode):
            raise self.error(node, f"'{key}' must be text")
        return str(node.value) if node else ""

    def state_flags(self, key: str) -> Flags:
        flags = np.zeros(len(self.states), np.bool_)
        for node in self.items(self.fields[key]) if key in self.fields else ():
            flags[self.states[self.known(node, self.states, "state")]] = True
        return flags

    # Rows

    def row_nodes(self, node: Node) -> dict[str, Node]:
        if not isinstance(node, SequenceNode):
            return self.mapping(node, self.states, "state")
        if len(node.value) != len(self.states):
            raise self.error(node, f"expected {len(self.states)} rows, not {len(node.value)}")
        return dict(zip(self.states, node.value, strict=True))

    def row(self, node: Node, columns: Mapping[str, int], title: str) -> Row:
        """The numbers of a row that are not zero, by column."""
        if isinstance(node, MappingNode):
            kind = "state" if columns is self.states else "symbol"
            cells = {columns[key]: cell for key, cell in self.mapping(node, columns, kind).items()}
        elif isinstance(node, SequenceNode) and len(node.value) in (0, len(columns)):
            cells = dict(enumerate(node.value))
        else:
            found = f"has {len(node.value)}" if isinstance(node, SequenceNode) else "is not a list"
            raise self.error(node, f"{title} needs {len(columns)} numbers in brackets, but {found}")
        return {
            column: value for column, cell in cells.items() if (value := self.probability(cell))
        }

    def probability(self, node: Node) -> float:
        return self.number(node, 1 + _ROW_TOLERANCE, "a probability from 0 to 1")

    def distribution(self, node: Node, columns: Mapping[str, int], title: str) -> Row:
        row = self.row(node, columns, title)
        total = self.total(node, row.values(), title)
        return {column: value / total for column, value in row.items()}

    def total(self, node: Node, values: Collection[float], title: str) -> float:
        """What to divide a row by. A row at full precision is left exactly as it is."""
        total = math.fsum(values)
        if abs(total - 1) > _ROW_TOLERANCE + 1e-12:
            self.bad_sums.append((node, f"{title} sums to {total:.6g}"))
            return 1
        return total if abs(total - 1) > 1e-12 else 1

    def vector(self, row: Row) -> Floats:
        vector = np.zeros(len(self.states))
        vector[list(row)] = list(row.values())
        return vector
