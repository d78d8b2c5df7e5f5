"""Whatever is done to a file, the outcome is a right result or a clean error."""

import gzip
import random
import re

import numpy as np
import pytest

import cpgfind
from cpgfind.formats.interval_reader import read_labels
from tests.helpers import DATA, RICH, fasta, flat_file, two_bit
from tests.oracles import Listing

SPLINTERS = [
    *(bytes([byte]) for byte in b"\n\r\t >:,;-[]{}#&*!|'\"%.019eNnACGT\0\xff"),
    *(
        b"nan",
        b"1e999",
        b"9" * 30,
        b"\xef\xbb\xbf",
        b"\xe2\x80\xa8",
        b"- ",
        b": ",
        b"? ",
        b"&a ",
        b"*a",
    ),
]


def damaged(original, seed, count=150):
    generator = random.Random(seed)
    for _ in range(count):
        data = bytearray(original)
        for _ in range(generator.randint(1, 3)):
            place, other = (generator.randrange(len(data) + 1) for _ in range(2))
            filling = generator.choice(
                [b"", data[other : other + 12], *generator.sample(SPLINTERS, 3)]
            )
            data[place : place + generator.choice([0, 0, 1, 1, 8])] = filling
        yield bytes(data)


def outcomes(tmp_path, name, files, read):
    """Yield each file that was accepted, with what was read from it."""
    accepted = refused = 0
    for data in files:
        (tmp_path / name).write_bytes(data)
        try:
            result = read(str(tmp_path / name))
        except cpgfind.CpgfindError:
            refused += 1
            continue
        accepted += 1
        yield data, result
    assert refused
    assert accepted or name.endswith(".gz")


@pytest.mark.parametrize("seed", range(4))
def test_damaged_fasta(tmp_path, seed):
    original = fasta({"one x": RICH[9500:9600], "two": "ACGTNNNNNNNNNNNNACG"}, 20).encode()
    model = cpgfind.load_model("durbin")
    files = damaged(original, seed)
    for data, scores in outcomes(tmp_path, "a.fa", files, lambda path: cpgfind.score(path, model)):
        text = re.sub("\r\n?", "\n", data.decode("utf-8-sig", "surrogateescape")).lstrip()
        records = [record.partition("\n") for record in ("\n" + text).split("\n>")[1:]]
        assert scores == cpgfind.score(
            {title.split()[0]: body for title, _, body in records}, model
        )


@pytest.mark.parametrize(
    ("name", "original"),
    [
        ("a.fa.gz", gzip.compress(fasta({"one": RICH[:4000]}).encode(), mtime=0)),
        ("a.gb", flat_file("genbank").encode()),
        ("a.embl", flat_file("embl").encode()),
        ("a.2bit", two_bit()),
    ],
    ids=["gzip", "genbank", "embl", "2bit"],
)
def test_damaged_containers(tmp_path, name, original):
    def read(path):
        return cpgfind.Sequences(path).whole("ACGT", 1).records

    head = damaged(original[:150], 1)
    files = [*damaged(original, 0), *(start + original[150:] for start in head)]
    for _, records in outcomes(tmp_path, name, files, read):
        assert len(records) >= 1
        assert name == "a.2bit" or set(np.diff(records).ravel()) <= {3000, 4000}


@pytest.mark.parametrize("seed", range(4))
def test_damaged_labels(tmp_path, seed):
    original = b"#note\nrich\t100\t200\tA+\nrich 300 400\n585\trich\t500\t600\tCpG: 3\n"
    for data, labels in outcomes(tmp_path, "a.bed", damaged(original, seed), read_labels):
        lines = re.split(rb"\r\n|\r|\n", data)
        for (start, end), line in zip(labels.intervals, labels.lines, strict=True):
            assert 0 <= start < end
            assert re.search(rb"%d\D.*%d" % (start, end), lines[line - 1].replace(b",", b" ")) or (
                re.search(rb"\d,\d{3}|\.0|e\+", lines[line - 1])
            )


@pytest.mark.parametrize("seed", range(6))
def test_damaged_models(tmp_path, seed):
    def read(path):
        model = cpgfind.load_model(path)
        text = model.alphabet[-1] * 2 + model.alphabet[0]
        return model, text, cpgfind.score({"a": text}, model)

    files = damaged((DATA / "format_1.yaml").read_bytes(), seed, 300)
    for _, (model, text, (score,)) in outcomes(tmp_path, "a.yaml", files, read):
        stops = 0 if model.end is None else model.end
        assert np.allclose(model.matrix.sum(axis=1) + stops, 1)
        assert np.allclose(model.emissions.sum(axis=1), ~model.silent)
        assert np.exp(score.log_likelihood) == pytest.approx(Listing(model, text).likelihood)
