"""Batches flow one way, and no step holds one for longer than it needs."""

import weakref

import pytest

from cpgfind import Sequences
from cpgfind.genome import builder, loading
from cpgfind.genome import sequence_reader as reader
from tests.helpers import RICH, fasta, simulated

RECORDS = {"a": RICH, "b": RICH[:30_000], "c": RICH[5000:]}


@pytest.fixture(autouse=True)
def a_batch_for_each_record(monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    monkeypatch.setattr(reader, "PIECE_SIZE", 5000)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_list_of_batches_keeps_its_bases(threads):
    batches = list(Sequences(RECORDS).batches("ACGT", threads))
    spelled = [text for batch in batches for text in batch.spelled(batch.records).tolist()]
    assert len(batches) > 1
    assert spelled == list(RECORDS.values())


@pytest.mark.parametrize(
    "line",
    [
        "decode",
        "decode -o a.gff3 -o a.bb --summary a.json --chrom-sizes a.sizes",
        "decode --genes genes.bed --gene-table a.tsv --methylation reads.tsv --summary a.json",
        "decode --flanks",
        "decode --states",
        "posterior",
        "sample",
        "score",
        "trellis -m durbin --region c:1-10",
        "plot --region c -o a.png",
        "unmethylated reads.tsv --fasta",
    ],
)
def test_the_bases_of_a_batch_are_freed_before_the_next_is_read(shell, monkeypatch, line):
    finished, finish = [], builder.BatchBuilder.finish

    def checking(self, *arguments, **options):
        assert not any(bases() is not None for bases in finished)
        batch = finish(self, *arguments, **options)
        finished.append(weakref.ref(batch.symbols.data))
        return batch

    monkeypatch.setattr(builder.BatchBuilder, "finish", checking)
    shell.write("genes.bed", "a\t100\t900\tgene\t0\t+\n")
    calls = simulated(RECORDS, lambda name, position: 0.1 if position < 10_000 else 0.8)
    rows = (f"{name}\t{at}\t{at + 2}\t{some}\t{total}\n" for name, at, _, some, total in calls)
    shell.write("reads.tsv", "chrom\tstart\tend\tmethylated\ttotal\n" + "".join(rows))
    shell.run(*line.split(), shell.write("three.fa", fasta(RECORDS)), "-t", 1)
    assert len(finished) == len(RECORDS)
