"""Choices and checks for options, shared by the command line and the Python API."""

from collections.abc import Collection
from numbers import Integral, Real

from cpgfind.errors import OptionError

DEFAULT_MODEL = "mammal"
EIGHT_STATE_MODEL = "human"
# The trained models are made for decoding, and enter an island once in a gigabase.
SIMULATED_MODEL = "durbin"
STANDARD_METHODS = ("ucsc", "takai-jones", "gardiner-garden")
DECODING_METHODS = ("viterbi", "posterior", *STANDARD_METHODS)
UPDATES = ("tied", "all")
UNLABELLED_POLICIES = ("auto", "skip", "background")
DISTRIBUTIONS = {
    "geometric": ("mean",),
    "minimum": ("shortest", "mean"),
    "range": ("shortest", "longest"),
    "negative-binomial": ("stages", "mean"),
}
PLOT_WIDTH, PLOT_DPI = 11.0, 140
LONGEST_TRELLIS = 100_000
MAX_THREADS = 1024
# A node may be shared without any scheduler to say so.
MOST_DEFAULT_THREADS = 4
# Above any real length or count, and far below where 64-bit positions would overflow.
LARGEST = 10**15


def require_range(name: str, value: float | None, low: float, high: float = LARGEST) -> None:
    """NaN fails, as it fails every comparison. None stands for an option that was not given."""
    if not isinstance(value, Real | None):
        raise OptionError(f"{name} must be a number, not {value!r}")
    if value is not None and not low <= value <= high:
        bounds = (
            f"at least {low:g}" if high == LARGEST and value < low else f"from {low:g} to {high:g}"
        )
        raise OptionError(f"{name} must be {bounds}, not {value}")


def require_whole(name: str, value: int, low: int, high: float = LARGEST) -> None:
    if not isinstance(value, Integral):
        raise OptionError(f"{name} must be a whole number, not {value!r}")
    require_range(name, value, low, high)


def require_choice(name: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def refuse(reason: str, **options: object) -> None:
    """Refuse whichever of these options were given, rather than ignore them."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise OptionError(f"`{name}` {reason}")
