"""What the screen stops, and what it costs: python -m benchmarks.accuracy_contaminants DATA."""

import logging
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import cpgfind
from benchmarks.chromosomes import TRUTHS, Chromosome, Rows, read_records
from benchmarks.measure import print_table
from cpgfind import Model

Records = dict[str, bytes]
# From Debian's ragout-examples and kleborate-examples.
_EXAMPLES = {
    "Klebsiella": "kleborate/examples/data/NTUH-K2044.fna.xz",
    "Vibrio": "ragout/examples/V.Cholerae/references/O395.fasta.gz",
    "Helicobacter": "ragout/examples/H.Pylori/references/G27.fasta.gz",
    "Staphylococcus": "ragout/examples/S.Aureus/references/COL.fasta.gz",
}
_FISH = ("chinook", "herring", "salmonid", "silverside", "killifish", "puffers_and_zebrafish")


def contigs(records: Records, shortest: int, longest: int) -> Records:
    random, pieces = np.random.default_rng(0), {}
    for name, bases in records.items():
        start = 0
        while (end := start + int(random.integers(shortest, longest + 1))) <= len(bases):
            pieces[f"{name}_{start}"], start = bases[start:end], end
    return pieces


def scaffolds(records: Records) -> Records:
    """Of three contigs each, of 1 to 20 kb."""
    parts = list(contigs(records, 1000, 20_000).values())
    return {f"s{n}": (b"N" * 500).join(parts[n : n + 3]) for n in range(0, len(parts) - 2, 3)}


def _is_refused(records: Records) -> bool:
    try:
        cpgfind.decode(records)
    except cpgfind.CpgfindError:
        return True
    return False


def bacteria(data: Path) -> Rows:
    host = Chromosome(data, "hg38/chr22").sequence
    plain = cpgfind.train(host).matrix
    paths = {name: Path("/usr/share/doc", path) for name, path in _EXAMPLES.items()}
    for name, path in ({"E. coli": data / "hard/e_coli.fa.gz"} | paths).items():
        genome = read_records(path) if path.exists() else {}
        forms = {"contigs": contigs(genome, 5000, 50_000), "scaffolds": scaffolds(genome)}
        for form, records in forms.items() if genome else ():
            calls = cpgfind.decode(host | records)
            called = sum(call.end - call.start for call in calls if call.sequence in records)
            is_same = np.array_equal(cpgfind.train(host | records).matrix, plain)
            share = called / sum(map(len, records.values()))
            yield [name, form, f"{share:.2%}", str(_is_refused(records)), str(is_same)]


def _lost(records: Records, model: Model) -> str:
    with_screen, without = (
        sum(call.end - call.start for call in cpgfind.decode(records, each))
        for each in (model, replace(model, ceiling=np.inf))
    )
    return f"{1 - with_screen / without:.2%}"


def vertebrates(data: Path) -> Rows:
    for stem in *TRUTHS, "others/chicken_microchromosomes", *(f"fish/{name}" for name in _FISH):
        records = read_records(data / f"{stem}.fa.gz")
        model = cpgfind.train(records) if "fish" in stem else cpgfind.load_model("mammal")
        yield [stem, _lost(records, model), _lost(contigs(records, 5000, 10_000), model)]


def report(data: Path) -> None:
    header = ["Bacterium", "In", "Called, beside chr22", "Refused alone", "Same model as chr22's"]
    print_table("Contaminants", header, bacteria(data))
    header = ["Sequence", "Whole", "In contigs of 5 to 10 kb"]
    print_table("Called bases that the screen takes away", header, vertebrates(data))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    report(Path(sys.argv[1]))
