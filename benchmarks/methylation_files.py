"""Write the same reads as each program would, for the methylation benchmark and the tests."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class Call(NamedTuple):
    """`position` counts from 0. It is the G's on the minus strand, and otherwise the C's."""

    sequence: str
    position: int
    strand: str
    methylated: int
    total: int

    @property
    def unmethylated(self) -> int:
        return self.total - self.methylated

    @property
    def percent(self) -> float:
        return 100 * self.methylated / max(self.total, 1)

    def place(self, first: int = 0, last: int = 1) -> str:
        return f"{self.sequence}\t{self.position + first}\t{self.position + last}"

    def bed9(self, name: str, score: int) -> str:
        thick = f"{self.position}\t{self.position + 1}"
        return f"{self.place()}\t{name}\t{score}\t{self.strand}\t{thick}\t255,0,0"

    def stranded(self) -> list["Call"]:
        """The reads shared out between the strands. One of them may get none."""
        methylated, unmethylated = self.methylated // 2, (self.unmethylated + 1) // 2
        plus = Call(self.sequence, self.position, "+", methylated, methylated + unmethylated)
        rest = self.methylated - plus.methylated, self.total - plus.total
        return [plus, Call(self.sequence, self.position + 1, "-", *rest)]


def modkit(call: Call, separator: str = "\t") -> str:
    """A row for 5hmC, which gets half of the other reads, and then one for 5mC."""
    hydroxy = call.unmethylated // 2
    canonical, lines = call.unmethylated - hydroxy, []
    for code, modified, other in (("h", hydroxy, call.methylated), ("m", call.methylated, hydroxy)):
        figures = call.total, f"{100 * modified / call.total:.2f}", modified, canonical, other
        counts = separator.join(map(str, (*figures, 0, 1, 0, 0)))
        lines.append(f"{call.bed9(code, call.total)}\t{counts}")
    return "\n".join(lines)


def _encode(call: Call, name: str = ".") -> str:
    return f"{call.bed9(name, min(call.total, 1000))}\t{call.total}\t{call.percent:.0f}"


def _pacbio(call: Call) -> str:
    counts = f"{call.total}\t{call.methylated}\t{call.unmethylated}"
    return f"{call.place()}\t{call.percent:.1f}\tTotal\t{counts}\t{call.percent:.1f}"


def _methbat(call: Call) -> str:
    start = f"{call.place()}\tm\t{10 * call.percent:.0f}\t.\t{call.percent:.1f}"
    counts = f"{call.total}\t{call.methylated}\t{call.unmethylated}\t0\t0\t0.9\t0.1"
    return f"{start}\tTotal\t{counts}\n{start}\thap1\t{counts}"


def _coverage(first: int, last: int, rounding: Callable[[float], float]) -> Callable[[Call], str]:
    return lambda call: (
        f"{call.place(first, last)}\t{rounding(call.percent)}"
        f"\t{call.methylated}\t{call.unmethylated}"
    )


def _report(first: int) -> Callable[[Call], str]:
    return lambda call: (
        f"{call.sequence}\t{call.position + first}\t{call.strand}"
        f"\t{call.methylated}\t{call.unmethylated}\tCG\tCGA"
    )


def _dnmtools(call: Call) -> str:
    level = f"{call.percent / 100:g}"
    return f"{call.sequence}\t{call.position}\t{call.strand}\tCpG\t{level}\t{call.total}"


class Style(NamedTuple):
    row: Callable[[Call], str]
    is_stranded: bool
    header: str = ""
    lists_uncovered: bool = False

    def text(self, cpgs: Iterable[Call]) -> str:
        calls = (c for cpg in cpgs for c in (cpg.stranded() if self.is_stranded else [cpg]))
        kept = (call for call in calls if call.total or self.lists_uncovered)
        return self.header + "".join(f"{self.row(call)}\n" for call in kept)


_TRACK = 'track type="bedGraph" description="sample CpG methylation levels"\n'
_MODKIT_HEADER = (
    "chrom chromStart chromEnd name score strand thickStart thickEnd color valid_coverage "
    "percent_modified count_modified count_canonical count_other_mod count_delete count_fail "
    "count_diff count_nocall\n"
).replace(" ", "\t")
_PACBIO_HEADER = "##pileup-mode=count\n#chrom\tbegin\tend\tmod_score\ttype\tcov\n"

STYLES = {
    "modkit": Style(modkit, True, _MODKIT_HEADER),
    "modkit-combined-mixed": Style(lambda call: modkit(call, " "), False),
    "modkit-bedgraph": Style(lambda c: f"{c.place()}\t{c.percent / 100:g}\t{c.total}", True),
    "encode": Style(_encode, True, lists_uncovered=True),
    "gembs": Style(lambda call: _encode(call, '"my sample"') + "\tCG\tCG\t40", True, _TRACK, True),
    "ucsc": Style(lambda call: f"585\t{_encode(call, 'K562')}", True),
    "pb-cpg-tools": Style(_pacbio, False, _PACBIO_HEADER),
    "methbat": Style(_methbat, False, _PACBIO_HEADER),
    "bismark": Style(_coverage(1, 1, float), True),
    "bismark-zero": Style(_coverage(0, 1, float), True),
    "bismark-merged": Style(_coverage(1, 2, float), False),
    "bismark-report": Style(_report(1), True, lists_uncovered=True),
    "bismark-report-zero": Style(_report(0), True, lists_uncovered=True),
    "methyldackel": Style(_coverage(0, 1, int), True, _TRACK),
    "methyldackel-merged": Style(_coverage(0, 2, int), False, _TRACK),
    "dnmtools": Style(_dnmtools, True, lists_uncovered=True),
    "table": Style(lambda call: f"{call.place(0, 2)}\t{call.methylated}\t{call.total}", False),
    "table-from-1": Style(lambda c: f"{c.place(1, 2)}\t{c.methylated}\t{c.total}", True),
}
