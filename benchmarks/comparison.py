"""Measure the human and mouse figures of the summary page: python -m benchmarks.comparison DATA."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.measure import CPGFIND
from cpgfind.output.summary_page import COMPARISON

CHROMOSOMES = {
    "hg38/chr22": ("Human chr22", "human chr22 (GRCh38), which it was not trained on"),
    "mm9/chr17": ("Mouse chr17", "mouse chr17 (mm9), which was part of its training data"),
}


def measured(data: Path, stem: str) -> dict[str, Any]:
    inputs = [f"{data / stem}.fa.gz", "--genes", f"{data / stem}.tss.bed"]
    text = subprocess.check_output([CPGFIND, "decode", *inputs, "-o", os.devnull, "--summary", "-"])
    figures = json.loads(text)
    del figures["longest"], figures["sequences"]
    title, source = CHROMOSOMES[stem]
    return {"title": title, "source": source, **figures}


def main(data: Path) -> None:
    runs = [measured(data, stem) for stem in CHROMOSOMES]
    Path(str(COMPARISON)).write_text("[\n" + ",\n".join(map(json.dumps, runs)) + "\n]\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
