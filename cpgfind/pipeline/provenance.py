"""What made an output. Equal runs give equal records, so there is no date and no folder."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cpgfind import __version__
from cpgfind.analysis.island_caller import IslandCaller
from cpgfind.formats.input_streams import display_name
from cpgfind.genome.sources import FilePath
from cpgfind.hmm.model import Model
from cpgfind.methylation.samples import Samples
from cpgfind.model_file.catalog import model_path
from cpgfind.model_file.model_writer import model_text
from cpgfind.pipeline.pipeline import Pipeline

_TRAINING_COUNTS = {
    "bases": ("data", "length"),
    "labels": ("labels", "regions"),
    "calls_kept": ("calls", "kept"),
    "calls_set_aside": ("calls", "set_aside"),
    "calls_left_out": ("calls", "left_out"),
    "starts": ("genes", "starts"),
    "starts_added": ("genes", "added"),
}


def model_name(pipeline: Pipeline) -> str:
    source = pipeline.model_source
    return pipeline.model.name or ("unnamed" if isinstance(source, Model) else _file_name(source))


def _file_name(path: FilePath) -> str:
    return display_name(Path(path).name)


def _checksum(pipeline: Pipeline) -> str:
    """Of the model's file or, if it has none that can be read again, of the file it would be."""
    source = pipeline.model_source
    path = None if isinstance(source, Model) or source == "-" else Path(model_path(source))
    content = path.read_bytes() if path and path.is_file() else model_text(pipeline.model).encode()
    return hashlib.sha256(content).hexdigest()


def _training(record: Mapping[str, Any]) -> dict[str, str | int]:
    """The facts in a model's `training` key, which a user may have edited in any way."""
    facts = {title: record.get(title) for title in ("started_from", "distribution")}
    for title, (section, key) in _TRAINING_COUNTS.items():
        facts[title] = record[section].get(key) if isinstance(record.get(section), dict) else None
    return {title: fact for title, fact in facts.items() if isinstance(fact, str | int)}


def provenance(
    pipeline: Pipeline,
    caller: IslandCaller,
    genes: str | None,
    methylation: Samples,
    layout: str | None,
) -> dict[str, Any]:
    """The options are those in force, whether they were given or are the model's own."""
    model, options, sequences = caller.model, caller.options, pipeline.sequences
    floors = None if caller.is_standard else model.floors
    samples = {name: list(map(_file_name, paths)) for name, paths in methylation.items()}
    return {
        "version": __version__,
        "model": {
            "name": model_name(pipeline),
            "sha256": _checksum(pipeline),
            "states": model.size,
            "training_method": str(model.training.get("method", "")) or None,
            "training": _training(model.training),
        },
        "options": {
            "method": options.method,
            "threshold": caller.threshold if options.method == "posterior" else None,
            "min_length": caller.min_length,
            "merge": options.merge,
            "floors": floors._asdict() if floors else None,
            "end_bonus": model.end_bonus if floors else 1,
            "ceiling": model.ceiling if floors else None,
            "mask": sequences.mask,
            "regions": sequences.regions,
            "layout": layout,
        },
        "inputs": {
            "sequences": list(map(_file_name, sequences.paths)),
            "genes": _file_name(genes) if genes else None,
            "methylation": [file for files in samples.values() for file in files],
            "samples": {name: files for name, files in samples.items() if name},
        },
    }
