"""Small builders that many tests share."""

import gzip
import io
import os
import re
import shlex
import shutil
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from Bio import bgzf
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from benchmarks.methylation_files import Call
from cpgfind import Model, Sequences, decode, evaluate
from cpgfind.hmm.chains import chain_model
from cpgfind.hmm.model import Transitions
from cpgfind.methylation.methylome import open_methylome

DATA = Path(__file__).parent / "data"
CASES = DATA / "cases"
SLICE = DATA / "chr20_slice.fa.gz"
CHR20 = "".join(gzip.decompress(SLICE.read_bytes()).decode().splitlines()[1:])
# 40 kb with several islands, and 3 kb with none.
RICH = CHR20[250_000:290_000]
POOR = CHR20[100_000:103_000]
TWO_RECORDS = {"one": RICH[8000:12000], "two": RICH[20_000:23_000]}
COMMAND = [sys.executable, "-m", "cpgfind"]


def fasta(records, width=60):
    return "".join(
        f">{name}\n" + "".join(text[i : i + width] + "\n" for i in range(0, len(text), width))
        for name, text in records.items()
    )


CLEAN = fasta(TWO_RECORDS)


def bgzipped(text):
    buffer = io.BytesIO()
    buffer.close = lambda: None
    with bgzf.BgzfWriter(fileobj=buffer) as writer:
        writer.write(text.encode())
    return buffer.getvalue()


def flat_file(kind):
    dna = {"molecule_type": "DNA"}
    records = (
        SeqRecord(Seq(text), name, name, annotations=dna) for name, text in TWO_RECORDS.items()
    )
    return "".join(record.format(kind) for record in records)


def two_bit():
    offset = 16 + sum(5 + len(name) for name in TWO_RECORDS)
    index = bodies = b""
    for name, text in TWO_RECORDS.items():
        index += bytes([len(name)]) + name.encode() + struct.pack("<I", offset + len(bodies))
        packed = int(text.translate(str.maketrans("TCAG", "0123")), 4).to_bytes(len(text) // 4)
        bodies += struct.pack("<4I", len(text), 0, 0, 0) + packed
    return struct.pack("<4I", 0x1A412743, 0, len(TWO_RECORDS), 0) + index + bodies


def write_indexed(name, records, width=60, newline="\n", packed=False):
    """Write FASTA and its indexes as the htslib manual lays them out."""
    text, lines = "", []
    for title, letters in records.items():
        text += f">{title} a description{newline}"
        lines.append(f"{title}\t{len(letters)}\t{len(text)}\t{width}\t{width + len(newline)}\n")
        text += "".join(letters[n : n + width] + newline for n in range(0, len(letters), width))
    with bgzf.BgzfWriter(name) if packed else Path(name).open("wb") as file:
        file.write(text.encode())
    if packed:
        with Path(name).open("rb") as file:
            blocks = [(start, unpacked) for start, _, unpacked, _ in bgzf.BgzfBlocks(file)][1:-1]
        Path(f"{name}.gzi").write_bytes(
            struct.pack(f"<{1 + 2 * len(blocks)}Q", len(blocks), *sum(blocks, ()))
        )
    Path(f"{name}.fai").write_text("".join(lines))
    return name


def random_dna(length, observed_expected=1, gc=0.5, seed=0):
    """Independent bases, in which all but a share of the CpGs have then become GpC."""
    random = np.random.default_rng(seed)
    shares = np.array([1 - gc, gc, gc, 1 - gc]) / 2
    bases = random.choice(np.frombuffer(b"ACGT", np.uint8), length, p=shares)
    wanted = observed_expected * length * (gc / 2) ** 2
    for _ in range(20):  # A swap can make a new CpG beside it.
        cpgs = np.flatnonzero((bases[:-1] == ord("C")) & (bases[1:] == ord("G")))
        lost = random.permutation(cpgs)[int(wanted) :]
        bases[lost], bases[lost + 1] = ord("G"), ord("C")
    return bases.tobytes().decode()


def made_up_genome(islands, observed_expected=0.38, gc=0.4, island_gc=0.4, seed=0):
    """By default a fish's. Each 10 kb ends in an island of 1 kb. Returns the bases and islands."""
    rest = random_dna(9000 * islands, observed_expected, gc, seed)
    rich = random_dna(1000 * islands, 1, island_gc, seed + 1)
    text = "".join(
        rest[9000 * n : 9000 * (n + 1)] + rich[1000 * n : 1000 * (n + 1)] for n in range(islands)
    )
    return text, [(end - 1000, end) for end in range(10_000, len(text) + 1, 10_000)]


def f1_on_another(model, **kind):
    text, islands = made_up_genome(100, seed=7, **kind)
    calls = [call[:3] for call in decode({"a": text}, model)]
    return evaluate([calls], [("a", *each) for each in islands], {"a": text})[0].mean_f1


def cpgs(text):
    return [match.start() for match in re.finditer("CG", text)]


def simulated(records, level=lambda name, position: 0.6, depth=12, seed=0):
    """A call for each CpG, some of them without reads."""
    random, calls = np.random.default_rng(seed), []
    for name, text in records.items():
        for position in cpgs(text):
            mean, total = level(name, position), int(random.poisson(depth))
            methylated = random.binomial(total, random.beta(20 * mean, 20 * (1 - mean)))
            calls.append(Call(name, position, ".", int(methylated), total))
    return calls


def covered(calls):
    return [call for call in calls if call.total]


def placed(paths, records, layout=None, **reading):
    """The sites of all batches, as calls."""
    calls = []
    with open_methylome(paths, layout) as methylome:
        for batch in Sequences(records, **reading).batches("ACGT", 1):
            sites = methylome.sites(batch)
            places = batch.places(np.column_stack((sites.positions, sites.positions)))
            rows = zip(
                places["chrom"].tolist(),
                places["start"],
                sites.methylated,
                sites.total,
                strict=True,
            )
            calls += [Call(name, at, ".", *counts) for name, at, *counts in rows]
    return calls


def rows(text):
    """Tab-separated lines, with numbers as numbers."""

    def value(field):
        for kind in (int, float):
            try:
                return kind(field)
            except ValueError:
                pass
        return field

    lines = (line.split("\t") for line in text.splitlines())
    return [(name, *map(value, rest)) for name, *rest in lines]


def batch_of(text, model):
    return Sequences({"test": text}).whole(model.alphabet, 1)


def make_model(transitions, emissions, alphabet, states=None, island=None, **fields):
    size = len(transitions)
    return Model(
        states=tuple(states or (f"s{number}" for number in range(size))),
        alphabet=alphabet,
        transitions=Transitions.from_matrix(np.array(transitions, float)),
        emissions=np.array(emissions, float),
        island=np.arange(size) % 2 == 0 if island is None else np.array(island),
        **{key: None if value is None else np.array(value, float) for key, value in fields.items()},
    )


def normalised(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


def random_model(random, emitting, silent=0, end=False, alphabet="abc", zeros=0.3):
    """Silent states stand anywhere in the list, and lead only to later ones or emitting ones."""
    size = emitting + silent
    is_silent = random.permutation(size) < silent
    weights = random.random((size, size + 1)) * (random.random((size, size + 1)) > zeros)
    weights[:, :size][np.tril(np.outer(is_silent, is_silent))] = 0
    weights[np.arange(size), random.choice(np.flatnonzero(~is_silent), size)] += 0.1
    weights[:, size] = (weights[:, size] + 0.05) * end
    weights = normalised(weights)
    emissions = random.random((size, len(alphabet))) * (
        random.random((size, len(alphabet))) > zeros
    )
    emissions[np.arange(size), random.integers(len(alphabet), size=size)] += 0.1
    return make_model(
        weights[:, :size],
        normalised(emissions) * ~is_silent[:, None],
        alphabet,
        start=normalised(random.random(size)),
        end=weights[:, size] if end else None,
    )


def random_cpg_model(random, order=1, classes=2):
    switches = np.where(np.eye(classes), 1, 0.01 / np.arange(1, classes + 1)[:, None])
    table = (random.random((classes, classes, 4**order, 4)) + 0.2) * switches[:, :, None, None]
    model = chain_model(table / table.sum(axis=(1, 3), keepdims=True))
    return replace(model, start=normalised(random.random(model.size)), min_length=1)


def needs(*tools):
    missing = [tool for tool in tools if not shutil.which(tool)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def bash(line):
    # Other programs do not all behave under the sanitizer of `make test-bounds`.
    environment = os.environ | {"LD_PRELOAD": ""}
    return subprocess.check_output(
        ["bash", "-o", "pipefail", "-c", line], text=True, env=environment
    )


def documented_commands(page, heading):
    """The arguments of each cpgfind command in one section of the manual."""
    text = (Path(__file__).parents[1] / "docs" / page).read_text()
    text = text.split(f"## {heading}")[1].split("\n## ")[0]
    return [shlex.split(line)[1:] for line in text.splitlines() if line.startswith("cpgfind ")]
