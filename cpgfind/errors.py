"""The errors that a user can cause. Any other exception is a bug.

Messages and warnings name an option as Python does, in backquotes: `min_length`, or
`method='counts'`. The command line rewrites those as its flags.
"""


class CpgfindError(Exception):
    """A mistake in the input or the request, worded for the person who made it."""


class FileError(CpgfindError):
    """A mistake at a known place in a file."""

    def __init__(self, source: str, message: str, line: int | None = None) -> None:
        super().__init__(source, message, line)
        self.source, self.message, self.line = source, message, line

    def __str__(self) -> str:
        place = self.source if self.line is None else f"{self.source}, line {self.line}"
        return f"{place}: {self.message}"


class ModelError(CpgfindError):
    """A model that is unsound, or unfit for what was asked of it."""


class OptionError(CpgfindError, ValueError):
    """An option that is out of range or does not go with another."""


class MissingExtraError(CpgfindError):
    """A feature whose library is optional, and not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        command = f"pip install '.[{extra}]'"
        super().__init__(
            f"{feature} needs an optional extra: in the cpgfind checkout, run {command}"
        )


class ImpossibleSequenceError(CpgfindError):
    """No path through the model survives the symbol at `position`, or can stop there."""

    def __init__(self, position: int, at_end: bool) -> None:
        super().__init__(position, at_end)
        self.position, self.at_end = position, at_end
