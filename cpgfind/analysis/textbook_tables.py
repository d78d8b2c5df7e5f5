"""The tables of the Viterbi, forward and backward algorithms, as a textbook would print them."""

from collections.abc import Iterator

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers
from cpgfind.core.options import LONGEST_TRELLIS
from cpgfind.core.tables import Table, Text
from cpgfind.errors import CpgfindError
from cpgfind.genome.batch import Batch
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.model import Model


def trellis_tables(model: Model, batch: Batch) -> Iterator[Table]:
    """The batch's one wanted region is taken as a whole sequence, or as several if it has gaps."""
    assert batch.wanted is not None
    if (length := intervals.total(batch.wanted)) > LONGEST_TRELLIS:
        raise CpgfindError(
            f"a trellis is of up to {LONGEST_TRELLIS:,} symbols, and this sequence has {length:,}; "
            "choose a part of it with `region`"
        )
    segments, origin = batch.clipped(batch.segments), batch.origins(batch.wanted)[0]
    if not len(segments):
        raise CpgfindError("every base is unknown or masked, so there is no trellis")
    # The label 0 is left for the slots of the trellis that hold no state.
    engine = Engine(model, labels=np.arange(model.size) + 1)
    with batch.naming_failures():
        path, parts = engine.trellis(batch.symbols, segments)
    for cells in parts:
        yield {
            "position": cells.positions - origin + 1,
            "symbol": Text(batch.letters, batch.symbols.at(cells.positions) % len(batch.letters)),
            "state": Text(model.states, cells.labels - 1),
            "viterbi": cells.viterbi,
            "forward": cells.forward,
            "backward": cells.backward,
            "posterior": _shares(cells.forward + cells.backward, cells.positions),
            "on_path": path[intervals.locate(path, cells.positions), 2] == cells.labels,
        }


def _shares(logs: Floats, positions: Integers) -> Floats:
    """Each cell's share of the sum at its position."""
    _, firsts, owners = np.unique(positions, return_index=True, return_inverse=True)
    return np.exp(logs - np.logaddexp.reduceat(logs, firsts)[owners])
