"""Read and check a model file. docs/model-file.md describes the format."""

import difflib
import math
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from cpgfind.core.arrays import Flags, Floats
from cpgfind.errors import FileError, ModelError
from cpgfind.formats.input_streams import display_name
from cpgfind.formats.yaml_nodes import plain_data, read_nodes
from cpgfind.hmm.model import MAX_STATES, MAX_TRANSITIONS, Model, Transitions

FORMAT = 1
DEFAULT_ALPHABET = "ACGT"
_ROW_TOLERANCE = 0.005
_KEYS = (
    *("format", "name", "description", "training", "min_length", "states", "alphabet"),
    *("island", "silent", "start", "end", "transitions", "emissions"),
)
_DASHES = str.maketrans(dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014", "-"))
_NAMED_BY_BASES = re.compile(r"[ACGT]*([ACGT])[+-]")

Row = dict[int, float]


def implied_emission(state: str, alphabet: str) -> int | None:
    """The symbol that a state such as `G+` or `TACG-` emits by virtue of its name."""
    match = _NAMED_BY_BASES.fullmatch(state.upper())
    symbol = alphabet.upper().find(match[1]) if match else -1
    return symbol if symbol >= 0 else None


def read_model(path: str) -> Model:
    return _Reader(display_name(path), read_nodes(path)).model()


class _Reader:
    def __init__(self, source: str, root: Node) -> None:
        self.source, self.root = source, root
        self.bad_sums: list[tuple[Node, str]] = []
        # The version comes first, because a newer file may well have keys that are new.
        for key, value in root.value if isinstance(root, MappingNode) else ():
            if key.value == "format" and (version := self.whole_number(value, "format")) > FORMAT:
                raise self.error(value, f"format {version} needs a newer cpgfind")
        self.fields = self.mapping(root, _KEYS, "key")
        for required in ("states", "transitions"):
            if required not in self.fields:
                raise self.error(root, f"the key '{required}' is missing")
        self.states = self.read_states()
        self.alphabet = self.read_alphabet()

    def error(self, node: Node, message: str) -> FileError:
        return FileError(self.source, message, node.start_mark.line + 1)

    def model(self) -> Model:
        silent, end = self.state_flags("silent"), self.read_end()
        if silent.all():
            raise self.error(self.fields["silent"], "every state is silent")
        start = self.fields.get("start")
        model = Model(
            states=tuple(self.states),
            alphabet=self.alphabet,
            transitions=self.read_transitions(end),
            emissions=self.read_emissions(silent),
            island=self.read_island(),
            start=self.vector(self.distribution(start, self.states, "start")) if start else None,
            end=end,
            min_length=self.whole_number(self.fields.get("min_length"), "min_length"),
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
        return model

    # The keys of the file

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
        return {column: value for column, cell in cells.items() if (value := self.number(cell))}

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

    # Single values

    def text(self, node: Node) -> str:
        if not isinstance(node, ScalarNode):
            raise self.error(node, "expected a single value here")
        text: str = node.value
        return text if text.isascii() else text.translate(_DASHES)

    def items(self, node: Node) -> list[Node]:
        return list(node.value) if isinstance(node, SequenceNode) else [node] * bool(node.value)

    def known(self, node: Node, names: Collection[str], kind: str) -> str:
        name = self.text(node)
        if name not in names:
            close = difflib.get_close_matches(name[:255], list(names)[:1000], 1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise self.error(node, f"unknown {kind} {name[:255]!r}{hint}")
        return name

    def mapping(self, node: Node, names: Collection[str], kind: str) -> dict[str, Node]:
        if not isinstance(node, MappingNode):
            raise self.error(node, f"expected lines of the form '{kind}: value'")
        values: dict[str, Node] = {}
        for key, value in node.value:
            name = self.known(key, names, kind)
            if name in values:
                raise self.error(key, f"the {kind} {name!r} appears twice")
            values[name] = value
        return values

    def number(self, node: Node) -> float:
        text = self.text(node)
        numerator, slash, denominator = text.partition("/")
        try:
            value = float(numerator) / (float(denominator) if slash else 1)
        except (ValueError, ZeroDivisionError):
            value = math.nan
        if not 0 <= value <= 1 + _ROW_TOLERANCE:
            found = repr(text[:40]) if text else "nothing"
            raise self.error(node, f"expected a probability from 0 to 1, but found {found}")
        return value

    def whole_number(self, node: Node | None, key: str) -> int:
        match = re.fullmatch(r"([0-9]{1,15})(\.0)?", self.text(node) if node else "1")
        if not match:
            raise self.error(node or self.root, f"'{key}' must be a whole number")
        return int(match[1])
