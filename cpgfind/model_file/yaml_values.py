"""Take names and numbers from YAML nodes, with errors that give the line."""

import math
import re
from collections.abc import Collection

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from cpgfind.errors import FileError

_DASHES = str.maketrans(dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014", "-"))


class ValueReader:
    def __init__(self, source: str) -> None:
        self.source = source

    def error(self, node: Node, message: str) -> FileError:
        return FileError(self.source, message, node.start_mark.line + 1)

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
            import difflib  # Only a mistake pays for importing it.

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

    def number(self, node: Node, most: float, expected: str) -> float:
        text = self.text(node)
        numerator, slash, denominator = text.partition("/")
        try:
            value = float(numerator) / (float(denominator) if slash else 1)
        except (ValueError, ZeroDivisionError):
            value = math.nan
        if not 0 <= value <= most:
            found = repr(text[:40]) if text else "nothing"
            raise self.error(node, f"expected {expected}, but found {found}")
        return value

    def whole_number(self, node: Node, key: str) -> int:
        match = re.fullmatch(r"([0-9]{1,15})(\.0)?", self.text(node))
        if not match:
            raise self.error(node, f"'{key}' must be a whole number")
        return int(match[1])
