"""The table of weights in which a model file holds a model with context: a line per context."""

from collections.abc import Sequence

import numpy as np

from cpgfind.core.arrays import Floats
from cpgfind.errors import FileError
from cpgfind.hmm import chains


def table_text(weights: Floats, titles: Sequence[str]) -> str:
    """`weights` is groups by contexts by next bases, and each group has a title."""
    contexts = chains.spelled(chains.word_length(weights.shape[1]))
    rows = weights.swapaxes(0, 1).reshape(len(contexts), -1).tolist()
    lines = [["#", *(title.format(base) for title in titles for base in chains.BASES)]]
    lines += ([context, *map(repr, row)] for context, row in zip(contexts, rows, strict=True))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join(" ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def read_table(text: str, groups: int, source: str, first_line: int) -> Floats:
    """The inverse of `table_text`. The lines may stand in any order."""
    lines = (line.partition("#")[0].split() for line in text.split("\n"))
    rows = [(number, fields) for number, fields in enumerate(lines, first_line) if fields]
    order = len(rows[0][1][0]) if rows else 0
    if not 1 <= order <= chains.MAX_ORDER:
        message = f"each line of 'weights' starts with from 1 to {chains.MAX_ORDER} bases"
        raise FileError(source, message, first_line)
    missing = {context: number for number, context in enumerate(chains.spelled(order))}
    weights = np.empty((len(missing), 4 * groups))
    for line, (context, *cells) in rows:
        if context not in missing:
            raise FileError(source, f"expected {order} bases not seen before: {context[:40]}", line)
        try:
            values = list(map(float, cells))
        except ValueError:
            values = []
        if len(values) != 4 * groups or not (min(values) >= 0 and 0 < sum(values) < 1e100):
            message = f"{context} needs {4 * groups} numbers, none negative and not all 0"
            raise FileError(source, message, line)
        weights[missing.pop(context)] = values
    if missing:
        raise FileError(source, f"'weights' has no line for {next(iter(missing))}", first_line)
    return weights.reshape(len(weights), groups, 4).swapaxes(0, 1).copy()
