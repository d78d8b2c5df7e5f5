"""What every method of training is given, and what it gives back."""

from dataclasses import replace
from typing import Any, NamedTuple

from cpgfind.analysis.island_caller import IslandCaller, IslandOptions
from cpgfind.core.arrays import Integers
from cpgfind.core.progress import Progress
from cpgfind.genome.batch import Batch
from cpgfind.hmm.model import Model
from cpgfind.training.settings import TrainingOptions, is_tuned


class Task(NamedTuple):
    batch: Batch  # The whole input.
    start: Model
    options: TrainingOptions
    threads: int
    progress: Progress
    starts: Integers  # Of the transcripts, if there are genes.

    @property
    def keeps_weights(self) -> bool:
        """Whether a fit to labels begins at the start's weights. Maximum likelihood is no start."""
        return is_tuned(self.start) and not self.options.from_scratch

    def calls(self, model: Model, segments: Integers) -> Integers:
        """The islands that `decode` would give."""
        caller = IslandCaller(model, IslandOptions(), self.threads)
        return caller.call(replace(self.batch, segments=segments))


class Trained(NamedTuple):
    model: Model
    segments: Integers  # The sequence that it was trained on.
    account: dict[str, Any]  # For the model's `training` key.
