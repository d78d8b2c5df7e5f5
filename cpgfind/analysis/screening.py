"""Report the sequence that can have no island, and stop on input that the model cannot call."""

import logging
import shlex
from collections.abc import Iterable, Iterator, Sequence

from cpgfind.analysis.genome_kind import Census
from cpgfind.core import intervals
from cpgfind.errors import CpgfindError
from cpgfind.genome import depletion
from cpgfind.genome.batch import Batch

log = logging.getLogger(__name__)

_NEARLY_ALL = 0.9
_NAMES_SHOWN = 5
_MANY_RECORDS = 10


class Screen:
    """Keeps count over the batches of an input. `ceiling` is the model's."""

    def __init__(self, ceiling: float, looks_for_fish: bool = False) -> None:
        self._ceiling, self._looks_for_fish = ceiling, looks_for_fish
        self._not_depleted = f"not depleted of CpG (observed/expected over {ceiling:g})"
        self._names: list[str] = []
        self._mitochondria: list[str] = []
        self._undepleted = self._searched = self._too_short = 0
        self._is_whole = True
        self.census = Census()

    @classmethod
    def of_genome(cls, batch: Batch, ceiling: float, looks_for_fish: bool = False) -> "Screen":
        """The input to training is a genome, so it is judged even if its records are too short."""
        is_short = batch.lengths < depletion.SHORTEST_RECORD
        is_fragmented = 2 * batch.lengths[is_short].sum() > batch.lengths.sum()
        screen = cls(ceiling, looks_for_fish)
        screen.add(batch.joined() if is_fragmented else batch)
        return screen

    def add(self, batch: Batch) -> None:
        found = batch.clipped(batch.undepleted(self._ceiling))
        self._names += dict.fromkeys(batch.places(found)["chrom"].tolist())
        self._mitochondria += batch.mitochondrial_names
        is_judged = batch.lengths[batch.segments[:, 2]] >= depletion.SHORTEST_RECORD
        self._undepleted += intervals.total(found)
        self._searched += intervals.total(batch.segments)
        self._too_short += intervals.total(batch.clipped(batch.segments[~is_judged]))
        self._is_whole &= batch.wanted is None
        if self._looks_for_fish and not self.census.is_settled:
            hosts_dna = batch.searchable(batch.segments[is_judged], self._ceiling)
            self.census = self.census.including(batch.symbols, hosts_dna)

    @property
    def is_nearly_all(self) -> bool:
        """A region is no evidence of what the rest of the input is."""
        judged = self._searched - self._too_short
        is_most = 2 * self._undepleted > self._searched
        return self._is_whole and is_most and self._undepleted > _NEARLY_ALL * judged

    @property
    def is_fish(self) -> bool:
        return self.census.is_fish and not self.is_nearly_all

    def require_depletion(self, advice: str) -> None:
        if self.is_nearly_all:
            raise CpgfindError(
                f"nearly all of the input is {self._not_depleted}, as in most bacteria and "
                f"insects, so it has no CpG islands. {advice}"
            )

    def report(self, consequence: str) -> None:
        report_mitochondria(self._mitochondria, f"whose bases {consequence}")
        if not self._names:
            return
        names = _listed(self._names)
        if len(self._names) >= _MANY_RECORDS and self._too_short:
            names += (
                f". Records of under {depletion.SHORTEST_RECORD:,} bases cannot be judged, so some "
                "of the same origin may remain"
            )
        log.warning(
            "%s bases are %s, and %s. They may be a contaminant or a tandem array, and are in %s",
            *(f"{self._undepleted:,}", self._not_depleted, consequence, names),
        )


def report_mitochondria(names: Sequence[str], consequence: str) -> None:
    if names:
        log.info("%s: mitochondrial DNA, %s", _listed(names), consequence)


def _listed(names: Sequence[str]) -> str:
    others = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {others:,} more" * (others > 0)


def screened(batches: Iterable[Batch], screen: Screen, paths: Sequence[str]) -> Iterator[Batch]:
    """Pass on the batches, and give the verdict. While they look like a fish's, they are held."""
    held: list[Batch] = []
    for batch in batches:
        screen.add(batch)
        held.append(batch)
        del batch
        if not screen.is_fish:
            yield from held
            held.clear()
        elif screen.census.is_settled:
            break
    if screen.is_fish:
        genome = shlex.quote(paths[0]) if len(paths) == 1 and paths[0] != "-" else "genome.fa"
        raise CpgfindError(
            "this genome is like a fish's: even its AT-rich DNA has kept many CpGs, and the "
            "default model would find its islands little better than chance. Run "
            f"`cpgfind train {genome} -o species.yaml`, and then "
            f"`cpgfind decode {genome} -m species.yaml`; the other commands take the same -m. "
            "To use the default model all the same, give `model='mammal'`"
        )
    screen.require_depletion("To decode it all the same, set `min_cpg` and `min_gc` to 0")
    screen.report("get no island")
