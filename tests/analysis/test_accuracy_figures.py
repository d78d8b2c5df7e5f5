"""`evaluate`, against plain masks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.helpers import rows


@pytest.mark.parametrize("seed", range(8))
def test_evaluate_matches_masks_over_several_sequences(shell, seed):
    random = np.random.default_rng(seed)
    records = {name: "".join(random.choice(list("CCGGAN"), 300)) for name in ("a", "b", "c")}
    joined = "-".join(records.values())
    cpgs = np.array([joined[i : i + 2] == "CG" for i in range(len(joined))])
    masks, spans = [], []
    for name in ("calls", "truth"):
        starts, record = random.integers(290, size=12), random.integers(3, size=12)
        ends = np.minimum(300, starts + random.integers(1, 40, size=12))
        lines = zip(np.array(list(records))[record], starts, ends, strict=True)
        shell.write(name, "".join(f"{n}\t{a}\t{b}\n" for n, a, b in lines))
        spans.append(list(map(slice, starts + 301 * record, ends + 301 * record)))
        masks.append(np.zeros(len(joined), bool))
        for span in spans[-1]:
            masks[-1][span] = True
    expected = []
    for precision, recall in (
        [(masks[0] & masks[1]).sum() / mask.sum() for mask in masks],
        [(masks[0] & masks[1] & cpgs).sum() / (mask & cpgs).sum() for mask in masks],
        [np.mean([masks[1 - n][span].any() for span in spans[n]]) for n in (0, 1)],
    ):
        expected += [precision, recall, 2 * precision * recall / (precision + recall)]
    shell.write("a.fa", "".join(f">{name}\n{text}\n" for name, text in records.items()))
    files = ["calls", "truth", shell.write("none", "")]
    _, *table = rows(shell.run("evaluate", *files, "--truth", "truth", "--fasta", "a.fa"))
    assert_allclose(table[0][1:], [12, *expected, np.mean(expected[2::3])], atol=5.1e-5)
    assert table[1:] == [("truth", 12, *[1] * 10), ("none", 0, *[0] * 10)]
