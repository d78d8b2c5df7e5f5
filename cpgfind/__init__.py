"""Find CpG islands with hidden Markov models."""

# Nothing is imported here: the command cannot take charge of Ctrl-C until this file has run.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cpgfind.analysis.evaluation import Accuracy
    from cpgfind.api import (
        Island,
        Run,
        Score,
        UnmethylatedRegion,
        decode,
        evaluate,
        flanks,
        gene_table,
        island_table,
        plot,
        posterior,
        sample,
        score,
        simulate,
        state_path,
        summary,
        train,
        trellis,
        unmethylated,
        with_duration,
    )
    from cpgfind.errors import CpgfindError
    from cpgfind.genome.loading import Sequences
    from cpgfind.hmm.model import Model
    from cpgfind.model_file.catalog import load_model, save_model

__version__ = "0.4.0"
__all__ = [
    "Accuracy",
    "CpgfindError",
    "Island",
    "Model",
    "Run",
    "Score",
    "Sequences",
    "UnmethylatedRegion",
    "decode",
    "evaluate",
    "flanks",
    "gene_table",
    "island_table",
    "load_model",
    "plot",
    "posterior",
    "sample",
    "save_model",
    "score",
    "simulate",
    "state_path",
    "summary",
    "train",
    "trellis",
    "unmethylated",
    "with_duration",
]
_HOMES = ("errors", "model_file.catalog", "api")


def __getattr__(name: str) -> object:
    """Load the API on first use, so that `cpgfind --help` does not wait for numpy."""
    from importlib import import_module

    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"cpgfind.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'cpgfind' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
