"""How long work tells its caller how far it has got."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

# Takes the steps, a title and their number, and passes the steps on. `tqdm.tqdm` is one.
Progress: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]


def unreported(steps: Iterable[Any], title: str, total: int) -> Iterable[Any]:
    return steps
