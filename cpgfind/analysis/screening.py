"""Tell the user of the sequence that gets no island because it is not depleted of CpG."""

import logging
from collections.abc import Iterable, Iterator

from cpgfind.core import intervals
from cpgfind.errors import CpgfindError
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch

log = logging.getLogger(__name__)

_NEARLY_ALL = 0.9
_NAMES_SHOWN = 5
_NOT_DEPLETED = f"not depleted of CpG (observed/expected over {dna.MOST_OBSERVED_EXPECTED})"


class Screen:
    """Keeps count over the batches of an input."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._undepleted = self._searched = 0
        self._is_whole = True

    def add(self, batch: Batch) -> None:
        found = batch.clipped(batch.undepleted)
        self._names += dict.fromkeys(batch.places(found)["chrom"].tolist())
        self._undepleted += intervals.total(found)
        self._searched += intervals.total(batch.segments)
        self._is_whole &= batch.wanted is None

    @property
    def is_nearly_all(self) -> bool:
        """A region is no evidence of what the rest of the input is."""
        return self._is_whole and self._undepleted > _NEARLY_ALL * self._searched

    def warn(self, consequence: str) -> None:
        if self._names:
            others = len(self._names) - _NAMES_SHOWN
            names = ", ".join(self._names[:_NAMES_SHOWN]) + f" and {others:,} more" * (others > 0)
            log.warning(
                "%s bases are %s, and %s. They may be a contaminant or a tandem array, "
                "and are in %s",
                *(f"{self._undepleted:,}", _NOT_DEPLETED, consequence, names),
            )


def screened(batches: Iterable[Batch], may_refuse: bool = True) -> Iterator[Batch]:
    """Pass on the batches, and give the verdict after the last."""
    screen = Screen()
    for batch in batches:
        screen.add(batch)
        yield batch
    if screen.is_nearly_all and may_refuse:
        raise CpgfindError(
            f"nearly all of the input is {_NOT_DEPLETED}, as in most bacteria and insects, so it "
            "has no CpG islands. To decode it all the same, set `min_cpg` and `min_gc` to 0"
        )
    screen.warn("get no island")
