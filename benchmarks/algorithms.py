"""Each algorithm beside hmmlearn, on sequence in memory: python -m benchmarks.algorithms DATA."""

import logging
import statistics
import sys
import timeit
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from hmmlearn.hmm import CategoricalHMM

import cpgfind
from benchmarks.chromosomes import Chromosome
from benchmarks.measure import print_table
from cpgfind.analysis.probability import TrackOptions, track
from cpgfind.core.threads import thread_count
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.generate import generate
from cpgfind.hmm.model import Model, Transitions
from cpgfind.training.updates import update_all

# hmmlearn holds whole matrices, and its rate does not depend on the length.
THEIR_CELLS = 64_000_000


def dense_model(size: int) -> Model:
    random = np.random.default_rng(0)
    return Model(
        states=tuple(map(str, range(size))),
        alphabet="ACGT",
        transitions=Transitions.from_matrix(random.dirichlet(np.ones(size), size)),
        emissions=random.dirichlet(np.ones(4), size),
        island=np.arange(size) < size // 2,
    )


def seconds(work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=3))


def compare(title: str, model: Model, text: str) -> Iterator[tuple[str, ...]]:
    """Both sides start from encoded symbols. Our time includes compiling the model."""
    batch = cpgfind.Sequences({"a": text}).whole(model.alphabet, 1)
    data, threads = (batch.symbols, batch.segments), thread_count(None)
    observed = np.array(
        [model.alphabet.index(letter) for letter in text[: THEIR_CELLS // max(64, model.size**2)]]
    )[:, None]

    def twin(implementation: str) -> CategoricalHMM:
        theirs = CategoricalHMM(model.size, n_iter=1, init_params="", implementation=implementation)
        theirs.startprob_, theirs.transmat_ = model.initial.copy(), model.matrix
        theirs.emissionprob_ = model.emissions.copy()
        return theirs

    def engine() -> Engine:
        return Engine(model, threads)

    algorithms: dict[str, tuple[str, Callable[[], object]]] = {
        "Viterbi": ("decode", lambda: list(engine().viterbi(*data))),
        "likelihood": ("score", lambda: engine().log_likelihood(*data)),
        "posterior": ("predict_proba", lambda: list(engine().posterior(*data, lambda *_: None))),
        "posterior, 3 decimals": (
            "predict_proba",
            lambda: list(track(engine(), batch, TrackOptions())),
        ),
        "Baum-Welch iteration": (
            "fit",
            lambda: update_all(model, engine().expected_counts(*data)[0]),
        ),
    }
    for name, (method, ours) in algorithms.items():
        their_rate = len(observed) / min(
            seconds(lambda: getattr(twin(kind), method)(observed))  # noqa: B023
            for kind in ("log", "scaling")
        )
        rate = len(text) / seconds(ours)
        yield (
            title,
            name,
            f"{rate / 1e6:,.0f}",
            f"{their_rate / 1e6:.2g}",
            f"{rate / their_rate:.1f}",
        )
    their_rate = 20_000 / seconds(lambda: twin("log").sample(20_000))
    rate = 5_000_000 / seconds(lambda: list(generate(model, 1, 5_000_000, 0)))
    yield (
        title,
        "simulation",
        f"{rate / 1e6:,.0f}",
        f"{their_rate / 1e6:.2g}",
        f"{rate / their_rate:.1f}",
    )


def main(data: Path) -> None:
    logging.disable(logging.WARNING)
    chr20 = Chromosome(data, "chr20").bases.replace(b"N", b"").decode()
    (rolls,) = cpgfind.simulate("casino", length=30_000_000)[0].values()
    # The floors are off, so that both sides take every base.
    mammal, human = (replace(cpgfind.load_model(name), floors=None) for name in ("mammal", "human"))
    cases = {
        "mammal": (mammal, chr20),
        "human": (human, chr20),
        "casino": (cpgfind.load_model("casino"), rolls),
        "dense, 16 states": (dense_model(16), chr20[:6_000_000]),
    }
    print_table(
        "Algorithms beside hmmlearn",
        ["Model", "Algorithm", "cpgfind, Mb/s", "hmmlearn, Mb/s", "Times as fast"],
        (row for title, case in cases.items() for row in compare(title, *case)),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
