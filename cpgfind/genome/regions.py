"""The part of the input that output is wanted for: NAME, NAME:START or NAME:START-END."""

import re

from cpgfind.errors import CpgfindError, OptionError

_RANGE = re.compile(r"(.+):([0-9][0-9,]{0,19})(?:[-\u2013]([0-9][0-9,]{0,19})?)?")


class Region:
    """Positions count from 1 and include both ends, as in samtools and genome browsers."""

    def __init__(self, text: str) -> None:
        self.text = self.name = text.strip()
        self.start, self.end = 0, None
        if match := _RANGE.fullmatch(self.text):
            first, last = (int(number.replace(",", "")) for number in match.groups(str(10**18))[1:])
            if not 1 <= first <= last:
                raise OptionError(f"the region {text} must count from 1 and end after it starts")
            self.name, self.start, self.end = match[1], first - 1, last

    def is_on(self, name: str) -> bool:
        """A record's own name may look like a range, as those from `samtools faidx` do."""
        return name in (self.text, self.name)

    def interval(self, name: str, length: int) -> tuple[int, int]:
        """The 0-based, half-open interval on a record that the region is on."""
        if name == self.text or self.end is None:
            return 0, length
        if self.start >= length:
            raise CpgfindError(f"the region {self.text} starts past the {length:,} bases of {name}")
        return self.start, min(self.end, length)
