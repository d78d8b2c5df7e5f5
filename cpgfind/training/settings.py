"""The options of training, and the method and starting model that they imply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from cpgfind.core.options import (
    DEFAULT_MODEL,
    EIGHT_STATE_MODEL,
    UPDATES,
    refuse,
    require_choice,
    require_range,
)
from cpgfind.errors import OptionError
from cpgfind.formats.interval_reader import IntervalFile
from cpgfind.genes.gene_context import Genes
from cpgfind.genome.batch import Batch
from cpgfind.genome.floors import with_floors
from cpgfind.hmm import chains
from cpgfind.hmm.graph import Counts
from cpgfind.hmm.model import Model
from cpgfind.model_file.catalog import load_model
from cpgfind.training import counts, updates
from cpgfind.training.examples import Teacher
from cpgfind.training.methods import METHODS

_USUAL_ORDER = 4
# Takes the layout, the whole input and the threads, and finds the labels that some reads give.
Reads: TypeAlias = Callable[[str | None, Batch, int], list[Teacher]]


@dataclass(frozen=True)
class TrainingOptions:
    """None stands for an option that was not given, so that a needless one can be refused."""

    labels: list[IntervalFile] | None = None
    genes: Genes | None = None
    methylation: Reads | None = None
    layout: str | None = None
    method: str | None = None
    model: Model | None = None
    model_title: str = ""  # What to call the model, if it has no name.
    order: int | None = None
    classes: int | None = None
    from_scratch: bool = False
    min_cpg: float | None = None
    min_gc: float | None = None
    update: str | None = None
    iterations: int | None = None
    tolerance: float | None = None
    pseudocount: float | None = None
    prior: Model | None = None
    prior_weight: float | None = None
    unlabelled: str | None = None
    name: str = ""
    description: str = ""

    def __post_init__(self) -> None:
        require_choice("the method", self.method, METHODS)
        require_choice("the update", self.update, UPDATES)
        require_range("the order", self.order, 1, chains.MAX_ORDER)
        require_range("the number of classes", self.classes, 2, 3)
        require_range("the number of iterations", self.iterations, 1)
        require_range("the tolerance", self.tolerance, 0)
        require_range("the pseudocount", self.pseudocount, 0)
        require_range("the prior's weight", self.prior_weight, 0)
        if self.model is not None:
            shaping = self.values("order", "classes", "from_scratch")
            refuse("is for the built-in models; it does not go with `model`", **shaping)
        if self.methylation and not self.labels:
            refuse("needs `labels`", unlabelled=self.unlabelled)
        if self.methylation is None:
            refuse("needs `methylation`", layout=self.layout)
        if (self.prior is None) != (self.prior_weight is None):
            raise OptionError("`prior` and `prior_weight` go together")

    def values(self, *names: str) -> dict[str, object]:
        return {name: getattr(self, name) for name in names}

    @property
    def shape(self) -> tuple[int, int]:
        """The classes and the order of the model that discriminative training is to give."""
        given = chains.shape_of(self.model) if self.model else None
        return given or (self.classes or (2 if self.order == 1 else 3), self.order or _USUAL_ORDER)


def method_of(options: TrainingOptions) -> str:
    """The method to use, once it is clear that every option given has a use in it."""
    # Without a model, labels that name states can only mean those of the built-in two classes.
    model = options.model or updates.built_in_start(options.order or 1)
    shape = chains.shape_of(model)
    can_adapt = options.model is None or (shape is not None and shape[0] == 3)
    by_state = any(counts.names_states(file, model) for file in options.labels or ())
    is_textbook = _follows_textbook(options)
    if options.methylation:
        usual = "discriminative"
    elif options.labels:
        usual = "counts" if is_textbook or by_state else "discriminative"
    else:
        asked = options.values(*METHODS["baum-welch"].options)
        given = [name for name, value in asked.items() if value is not None]
        usual = "adapt" if can_adapt and not is_textbook and not given else "baum-welch"
        if options.method is None and given == ["order"] and options.order != 1:
            raise OptionError(
                "without labels, `order` needs `method='baum-welch'`; leave it out to adapt the "
                "default model, which is more accurate"
            )
    method = options.method or usual

    if method == "fish" and (options.labels or options.methylation):
        raise OptionError(
            "`method='fish'` learns from the genome alone; train such a model first, and then give "
            "it as `model` beside the labels or reads"
        )
    takes = METHODS[method].options
    if ("labels" in takes) != bool(options.labels) and not options.methylation:
        need = "does not use" if options.labels else "needs"
        raise OptionError(f"`method='{method}'` {need} `labels`")
    for name, other in METHODS.items():
        needless = options.values(*(option for option in other.options if option not in takes))
        refuse(f"has no part in `method='{method}'`; it is for `method='{name}'`", **needless)
    if method == "discriminative" and by_state:
        raise OptionError("labels that name states need `method='counts'`")
    if method == "adapt" and not can_adapt:
        raise OptionError(
            f"`method='adapt'` needs a model of three classes, such as {DEFAULT_MODEL}"
        )
    if method == "fish":
        refuse("does not go with `method='fish'`, which makes its own start", model=options.model)
    if not shape and (method == "discriminative" or options.update == "tied"):
        raise OptionError("this way of training needs a CpG model, with states such as A+ and A-")
    return method


def update_of(options: TrainingOptions, method: str) -> str | None:
    """None for a method that does not iterate."""
    if "update" not in METHODS[method].options:
        return None
    return options.update or ("all" if _follows_textbook(options) else "tied")


def _follows_textbook(options: TrainingOptions) -> bool:
    return options.model is not None and not is_tuned(options.model)


def starting_model(options: TrainingOptions, method: str) -> Model:
    start = options.model or updates.built_in_start(options.order or 1)
    if not options.model and METHODS[method].is_tuning and not options.from_scratch:
        classes, order = options.shape
        if classes == 2:
            start = load_model(EIGHT_STATE_MODEL)
        elif order >= _USUAL_ORDER:
            start = load_model(DEFAULT_MODEL)
    return with_floors(start, options.min_cpg, options.min_gc)


def is_tuned(model: Model) -> bool:
    """Whether cpgfind fitted a model for its calls, and not for its likelihood."""
    method = METHODS.get(str(model.training.get("method")))
    return bool(method and method.is_tuning and chains.shape_of(model))


def smoothing(model: Model, options: TrainingOptions) -> tuple[Counts, dict[str, Any]]:
    """The pseudocounts that the options ask for, and an account of them."""
    flat = float(options.prior is None) if options.pseudocount is None else options.pseudocount
    account: dict[str, Any] = {"pseudocount": flat}
    if options.prior:
        account |= {"prior": options.prior.name or "unnamed", "prior_weight": options.prior_weight}
    return updates.pseudocounts(model, flat, options.prior, options.prior_weight or 0), account
