"""Which methylation files are of which sample. The sample that has no name is called ''."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from cpgfind.errors import OptionError
from cpgfind.genome.sources import FilePath, paths_of

Samples: TypeAlias = dict[str, list[str]]
MethylationSource: TypeAlias = (
    FilePath | Iterable[FilePath] | Mapping[str, FilePath | Iterable[FilePath]]
)


def samples_of(given: MethylationSource) -> Samples:
    """From the files of one sample, or a mapping from names to files."""
    if not isinstance(given, Mapping):
        return {"": paths} if (paths := paths_of(given)) else {}
    for name in given:
        # It becomes part of the title of a column, in every format.
        if not isinstance(name, str) or not re.fullmatch(r"([A-Za-z0-9][A-Za-z0-9_.-]*)?", name):
            raise OptionError(
                f"a sample's name must be letters and digits, perhaps with _ . or -, not {name!r}"
            )
    return {name: paths_of(paths) for name, paths in given.items()}


def samples_in(arguments: Iterable[str]) -> Samples:
    """From words such as FILE and NAME=FILE. A file may have = in its own name."""
    samples: Samples = {}
    for argument in arguments:
        name, _, path = argument.partition("=")
        if path and os.sep not in name and not os.path.lexists(argument):
            # A shell need not expand a ~ that follows the =.
            samples.setdefault(name, []).append(os.path.expanduser(path))  # noqa: PTH111
        else:
            samples.setdefault("", []).append(argument)
    return samples


def title_for(statistic: str, sample: str) -> str:
    """Such as methylation_liver."""
    return f"{statistic}_{sample}" if sample else statistic
