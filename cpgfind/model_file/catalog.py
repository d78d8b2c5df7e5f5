"""Find a model by the name it ships under, or by its path."""

import os
from importlib.util import find_spec
from pathlib import Path
from reprlib import repr as abbreviated

from cpgfind.errors import FileError, ModelError
from cpgfind.formats.output_streams import OutputFiles
from cpgfind.hmm.model import Model
from cpgfind.model_file.model_reader import read_model
from cpgfind.model_file.model_writer import model_text


def shipped_models() -> dict[str, Path]:
    """The file of each model that comes with cpgfind."""
    package = find_spec("cpgfind.models")
    assert package and package.origin
    paths = Path(package.origin).parent.glob("*.yaml")
    return dict(sorted((path.stem, path) for path in paths))


def model_path(model: str | os.PathLike[str]) -> str:
    shipped = shipped_models()
    return os.fspath(shipped.get(model, model) if isinstance(model, str) else model)


def load_model(model: Model | str | os.PathLike[str]) -> Model:
    """Load a shipped model by name, or any model by path. A Model is returned as it is."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise ModelError(f"a model is a name, a path or a Model, not {abbreviated(model)}")
    path = model_path(model)
    if path != "-" and not os.path.lexists(path):
        message = (
            f"no such file; the shipped models are {', '.join(shipped_models())}. The default "
            "knows human and mouse, and `cpgfind train` makes one for another species"
        )
        raise FileError(path, message)
    return read_model(path)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model as YAML. The file is replaced only once the new one is complete."""
    with OutputFiles() as files:
        files.open(os.fspath(path), ["yaml"]).write(model_text(model).encode())
