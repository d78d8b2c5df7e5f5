"""What made an output. Equal runs give equal records, so there is no date and no folder."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cpgfind import __version__
from cpgfind.analysis.islands import IslandCaller
from cpgfind.formats.input_streams import display_name
from cpgfind.genome.loading import Sequences
from cpgfind.hmm.model import Model
from cpgfind.model_file.catalog import model_path
from cpgfind.model_file.model_writer import model_text


def model_name(model: Model, given: str) -> str:
    """`given` is the name or the path that the model was asked for by."""
    return model.name or _file_name(given)


def _file_name(path: str) -> str:
    return display_name(Path(path).name)


def _checksum(model: Model, given: str) -> str:
    """Of the model's file or, since a pipe cannot be read again, of the file it would be."""
    path = Path(model_path(given))
    content = path.read_bytes() if given != "-" and path.is_file() else model_text(model).encode()
    return hashlib.sha256(content).hexdigest()


def provenance(
    caller: IslandCaller,
    model_given: str,
    sequences: Sequences,
    genes: str | None,
    methylation: Sequence[str],
    layout: str | None,
) -> dict[str, Any]:
    """The options are those in force, whether they were given or are the model's own."""
    model, options = caller.model, caller.options
    return {
        "version": __version__,
        "model": {
            "name": model_name(model, model_given),
            "sha256": _checksum(model, model_given),
            "states": model.size,
            "training_method": str(model.training.get("method", "")) or None,
        },
        "options": {
            "method": options.method,
            "threshold": caller.threshold if options.method == "posterior" else None,
            "min_length": caller.min_length,
            "merge": options.merge,
            "floors": model.floors._asdict() if model.floors else None,
            "mask": sequences.mask,
            "regions": sequences.regions,
            "layout": layout,
        },
        "inputs": {
            "sequences": list(map(_file_name, sequences.paths)),
            "genes": _file_name(genes) if genes else None,
            "methylation": list(map(_file_name, methylation)),
        },
    }


def as_notes(record: dict[str, Any]) -> dict[str, str]:
    """For the head of a GFF3 file. JSON keeps any name on one line of ASCII."""
    parts = {key: json.dumps(record[key]) for key in ("model", "options", "inputs")}
    return {"processor": f"cpgfind {record['version']}", **parts}
