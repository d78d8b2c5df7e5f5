"""Stack the labelled features of a picture in lanes, so that no label covers another."""

from typing import NamedTuple

# For the size of a label's letters, and the part of a picture's width that its titles take.
_LETTERS_PER_INCH, _MARGIN_INCHES = 15.5, 1.3
_MOST_LANES = 8


class Feature(NamedTuple):
    """`marks` are the positions where its transcripts start. `in_lanes` sets `label_at`."""

    start: int
    end: int
    label: str
    strand: int = 0
    marks: tuple[int, ...] = ()
    label_at: float = 0


def in_lanes(features: list[Feature], start: int, end: int, inches: float) -> list[list[Feature]]:
    """At least one lane. Features that need too many share one, and lose their labels."""
    letter = (end - start) / (_LETTERS_PER_INCH * (inches - _MARGIN_INCHES))
    lanes: list[list[Feature]] = [[] for _ in range(_MOST_LANES)]
    taken_to = [-float("inf")] * _MOST_LANES
    for feature in features:
        half = letter * (len(feature.label) + 1) / 2
        middle = (max(feature.start, start) + min(feature.end, end)) / 2
        middle = min(max(middle, start + half), end - half)
        left, right = min(feature.start, middle - half), max(feature.end, middle + half)
        free = next((lane for lane, edge in enumerate(taken_to) if edge <= left), None)
        if free is None:
            return [[feature._replace(label="", marks=()) for feature in features]]
        lanes[free].append(feature._replace(label_at=middle))
        taken_to[free] = right
    return list(filter(None, lanes)) or [[]]
