"""The line that a genome browser wants above a custom track."""

import re

from cpgfind.core.options import DEFAULT_MODEL, STANDARD_METHODS
from cpgfind.pipeline.pipeline import Pipeline
from cpgfind.pipeline.provenance import model_name

_DESCRIPTIONS = {
    "islands": "CpG islands",
    "flanks": "Islands and flanks",
    "states": "Viterbi path",
    "probability": "Island probability",
}


def track_line(kind: str, pipeline: Pipeline, method: str = "viterbi") -> str:
    """A browser replaces any track of the same name, so the name tells the kinds of run apart."""
    model = re.sub(r"[^\w.-]+", "_", model_name(pipeline), flags=re.ASCII)
    has_own_model = model != DEFAULT_MODEL and method not in STANDARD_METHODS
    words = "cpgfind", model * has_own_model, method * (method != "viterbi"), kind
    titles = f'name="{" ".join(filter(None, words))}" description="{_DESCRIPTIONS[kind]}"'
    if kind == "probability":
        return f"track type=bedGraph {titles} visibility=full autoScale=off viewLimits=0:1\n"
    return f"track {titles}\n"
