"""The part of the input that output is wanted for, in the syntax of samtools."""

import re
from decimal import Decimal

from cpgfind.errors import CpgfindError, OptionError

# 1,500 or 1.5k or 1.5e3.
_NUMBER = r"[0-9][0-9,]{0,19}(?:\.[0-9]{1,9})?(?:[kKmMgG]|[eE]\+?[0-9]{1,2})?"
_RANGED = re.compile(rf"(.+): *({_NUMBER})?(?:[-\u2013]({_NUMBER})?)?")
_EXPONENTS = str.maketrans({",": "", "k": "e3", "m": "e6", "g": "e9"})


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

    def is_on(self, name: str) -> bool:
        return name in (self.text, self.name)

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


def _number(text: str) -> int:
    value = Decimal(text.lower().translate(_EXPONENTS))
    if value != int(value):
        raise OptionError(f"a position in `region` must be a whole number, not {text}")
    return int(value)
