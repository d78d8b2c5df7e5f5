"""The parts of the input that output is wanted for, in the syntax of samtools."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import islice
from reprlib import repr as abbreviated
from typing import Any, NamedTuple

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.errors import CpgfindError, OptionError
from cpgfind.hmm.model import Floors

# 1,500 or 1.5k or 1.5e3.
_NUMBER = r"[0-9][0-9,]{0,19}(?:\.[0-9]{1,9})?(?:[kKmMgG]|[eE]\+?[0-9]{1,2})?"
_RANGED = re.compile(rf"(.+): *({_NUMBER})?(?:[-\u2013]({_NUMBER})?)?")
_EXPONENTS = str.maketrans({",": "", "k": "e3", "m": "e6", "g": "e9"})


class Reach(NamedTuple):
    """How far beyond a region its output can depend on the sequence.

    It depends on what lies within `margin`, on the eligible stretches that touch that, and on those
    that are chained to them at most `merge` apart.
    """

    floors: Floors | None
    margin: int = 0
    merge: int = 0


class Region:
    """NAME or NAME:START-END, counting from 1 and with both ends. Either end may be left out.

    A record's own name may look like a range, as those from `samtools faidx` do. So the range is
    judged only once its record is found, and {NAME} says where the name stops.
    """

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        match = _RANGED.fullmatch(self.text)
        name, first, last = match.groups("") if match else (self.text, "", "")
        self._first, self._last = first, last
        self.name = name[1:-1] if name.startswith("{") and name.endswith("}") else name

    def ambiguity(self) -> CpgfindError:
        """The error for an input with a record of each name that the region could be on."""
        ranged = self.text.replace(self.name, f"{{{self.name}}}", 1)
        return CpgfindError(
            f"the region could be on {self.name} or on {self.text}; "
            f"write {ranged} or {{{self.text}}}"
        )

    def interval(self, name: str, length: int) -> tuple[int, int]:
        """The 0-based, half-open interval on a record that the region is on."""
        if name == self.text or not (self._first or self._last):
            return 0, length
        first = _number(self._first or "1")
        last = _number(self._last) if self._last else max(first, length)
        if not 1 <= first <= last:
            raise OptionError(f"the region {self.text} must count from 1 and end after it starts")
        if first > length:
            raise CpgfindError(f"the region {self.text} starts past the {length:,} bases of {name}")
        return first - 1, min(last, length)


class Regions:
    """Some regions, as one pass through the input finds their records."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._regions = list(map(Region, texts))
        self._found: set[Region] = set()
        self._examples: list[str] = []

    def __len__(self) -> int:
        return len(self._regions)

    def all_on(self, names: Iterable[str]) -> bool:
        known = set(names)
        return all(known & {region.text, region.name} for region in self._regions)

    def on(self, numbers: Mapping[str, int], lengths: Integers) -> Integers:
        """Rows of (start, end, record) for the regions on the next records, given by name."""
        self._examples = self._examples or list(islice(numbers, 3))
        rows = []
        for region in self._regions:
            for name in numbers.keys() & {region.text, region.name}:
                if region in self._found:
                    raise region.ambiguity()
                self._found.add(region)
                rows.append((*region.interval(name, int(lengths[numbers[name]])), numbers[name]))
        return np.array(rows, np.int64).reshape(-1, 3)

    def require_found(self) -> None:
        missing = [region.name for region in self._regions if region not in self._found]
        if missing:
            examples = ", ".join(self._examples)
            raise CpgfindError(
                f"no sequence is named {missing[0]}; the input starts with {examples}"
            )


def region_texts(given: object) -> list[str]:
    """None, one region or several."""
    if given is None or isinstance(given, str):
        return [] if given is None else [given]
    texts: list[Any] = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise OptionError(f"a `region` is text such as 'chr1:1-8000', not {abbreviated(given)}")
    return texts


def _number(text: str) -> int:
    value = Decimal(text.lower().translate(_EXPONENTS))
    if value != int(value):
        raise OptionError(f"a position in `region` must be a whole number, not {text}")
    return int(value)
