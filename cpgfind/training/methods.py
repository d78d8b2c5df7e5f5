"""The methods of training. The command line lists them too, so nothing heavy is imported here."""

from typing import NamedTuple


class Method(NamedTuple):
    """`function` is where in this package the work is; it takes a Task and returns a Trained."""

    function: str
    options: tuple[str, ...]  # Those that it has a use for, beside the ones that all methods take.
    is_tuning: bool = False  # Whether it fits the calls, and so starts from a shipped model.


_LABELS, _SMOOTHING = ("labels", "unlabelled"), ("pseudocount", "prior", "prior_weight")
_ITERATING = ("order", "update", "iterations", *_SMOOTHING)
METHODS = {
    "adapt": Method("adaptation:adapt", ("genes",), is_tuning=True),
    "fish": Method("adaptation:adapt", ("genes",), is_tuning=True),
    "discriminative": Method(
        "labelled:discriminate",
        (*_LABELS, "methylation", "layout", "order", "classes", "from_scratch"),
        is_tuning=True,
    ),
    "counts": Method("labelled:count", (*_LABELS, "order", *_SMOOTHING)),
    "baum-welch": Method("reestimation:baum_welch", (*_ITERATING, "tolerance")),
    "viterbi": Method("reestimation:viterbi", _ITERATING),
}
