"""Give islands a chosen length distribution, by chaining copies of the island states."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cpgfind.core.arrays import Floats, Integers
from cpgfind.core.options import DISTRIBUTIONS, refuse, require_choice, require_range
from cpgfind.errors import ModelError, OptionError
from cpgfind.hmm.model import MAX_STATES, MAX_TRANSITIONS, Model, Transitions


class _Stages(NamedTuple):
    """For each copy of the island states, the chances of what follows a symbol."""

    stay: Floats
    advance: Floats
    leave: Floats


def derive(
    model: Model,
    distribution: str,
    mean: float | None,
    shortest: int | None,
    longest: int | None,
    stages: int | None,
) -> Model:
    """Of the last four arguments, exactly those that the distribution takes must be given."""
    require_choice("the distribution", distribution, DISTRIBUTIONS)
    given = {"mean": mean, "shortest": shortest, "longest": longest, "stages": stages}
    settings = {name: value for name, value in given.items() if value is not None}
    needed = DISTRIBUTIONS[distribution]
    refuse(f"has no part in {distribution}", **{n: v for n, v in given.items() if n not in needed})
    for name in needed:
        if name not in settings:
            raise OptionError(f"{distribution} needs `{name}`")
        require_range(f"`{name}`", settings[name], 1, 1e12 if name == "mean" else MAX_STATES)
    if model.silent.any() or model.end is not None or len(set(model.island)) < 2:
        raise ModelError("the model needs island and background states, and no 'silent' or 'end'")

    derived = _chained(model, _stages(mean, shortest or 1, longest, stages))
    return replace(
        derived,
        name=f"{model.name}-{distribution}".lstrip("-"),
        description=f"{model.name or 'A model'} with island lengths that are {distribution}",
        training={"method": "duration", "distribution": distribution, **settings}
        | ({"derived_from": dict(model.training)} if model.training else {}),
        min_length=model.min_length if shortest is None else min(model.min_length, shortest),
    )


def _stages(mean: float | None, shortest: int, longest: int | None, count: int | None) -> _Stages:
    if mean is None:
        require_range("`longest`", longest, shortest)
        lengths = np.arange(1, (longest or 1) + 1)
        leave = (lengths >= shortest) / (lengths[-1] - lengths + 1)
        return _Stages(np.zeros(len(lengths)), 1 - leave, leave)
    require_range("`mean`", mean, count or shortest)
    if count:
        onward = np.full(count, count / mean)
    else:
        onward = np.append(np.ones(shortest - 1), 1 / (mean - shortest + 1))
    is_last = np.arange(len(onward)) == len(onward) - 1
    return _Stages(1 - onward, onward * ~is_last, onward * is_last)


def _chained(model: Model, stages: _Stages) -> Model:
    """The copies of the island states come first, stage by stage, and then the background."""
    inside, outside = np.flatnonzero(model.island), np.flatnonzero(~model.island)
    copies, (sources, targets, _) = len(stages.stay), model.transitions
    from_island, to_island = model.island[sources], model.island[targets]
    within = model.transitions.where(from_island & to_island).normalised(model.size)
    leaving = model.transitions.where(from_island & ~to_island).normalised(model.size)
    others = model.transitions.where(~from_island)
    for rows, way in ((within, "stay in"), (leaving, "leave")):
        stuck = np.setdiff1d(inside, rows.sources)
        if len(stuck):
            raise ModelError(f"the state {model.states[stuck[0]]} has no way to {way} an island")
    used = (within, stages.stay, 0), (within, stages.advance, 1), (leaving, stages.leave, 0)
    edges = len(others.sources) + sum(len(e.sources) * np.count_nonzero(c) for e, c, _ in used)
    if copies * len(inside) + len(outside) > MAX_STATES or edges > MAX_TRANSITIONS:
        raise ModelError(
            f"that takes over {MAX_STATES:,} states or {MAX_TRANSITIONS:,} transitions"
        )

    firsts = np.empty(model.size, np.int64)
    firsts[inside] = np.arange(len(inside))
    firsts[outside] = copies * len(inside) + np.arange(len(outside))

    def place(states: Integers, stage: Integers) -> Integers:
        return np.ravel(firsts[states] + model.island[states] * len(inside) * stage[:, None])

    parts = []
    for rows, chances, onward in (*used, (others, np.ones(1), 0)):
        stage = np.flatnonzero(chances)
        probabilities = np.outer(chances[stage], rows.probabilities).ravel()
        parts.append(
            (place(rows.sources, stage), place(rows.targets, stage + onward), probabilities)
        )
    originals = np.concatenate((np.tile(inside, copies), outside))
    prefixes = [f"{stage + 1}." if copies > 1 else "" for stage in range(copies) for _ in inside]
    prefixes += [""] * len(outside)
    names = tuple(p + model.states[state] for p, state in zip(prefixes, originals, strict=True))
    if len(set(names)) < len(names):
        raise ModelError("the names of the copied states clash with those of the background")
    start = None
    if model.start is not None:
        start = np.zeros(len(names))
        start[firsts] = model.start
    return replace(
        model,
        states=names,
        transitions=Transitions.from_unsorted(*map(np.concatenate, zip(*parts, strict=True))),
        emissions=model.emissions[originals],
        island=model.island[originals],
        start=start,
    )
