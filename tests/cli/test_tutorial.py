"""The commands of docs/tutorial.md run, and show what it says they do."""

import shutil

from pytest import approx

import cpgfind
from tests.helpers import CHR20, SLICE, documented_commands, rows


def test_the_tutorial(shell):
    shutil.copy(SLICE, shell.folder)
    for command in documented_commands("tutorial.md"):
        shell.run(*command)

    def column(file, title):
        titles, *table = rows(shell.read(file))
        return [row[titles.index(title)] for row in table]

    assert column("casino.tsv", "count") == [234, 673]
    assert column("casino.tsv", "base_recall") == approx([0.52, 0.64], abs=0.005)
    assert min(column("dna.tsv", "base_f1")) > 0.95
    for name in ("counted.yaml", "learned.yaml"):
        matrix = cpgfind.load_model(name).matrix
        assert [matrix[1, 2], matrix[5, 6]] == approx([0.27, 0.078], rel=0.05)

    def share(file):
        return sum(end - start for _, start, end, *_ in rows(shell.read(file))) / len(CHR20)

    assert share("drifted.bed") > 0.25 > 0.05 > share("default.bed") > 0
