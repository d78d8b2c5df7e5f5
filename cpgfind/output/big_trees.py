"""The two trees in a bigWig or bigBed file, after Kent et al. (2010, Bioinformatics 26:2204).

One finds a sequence's number by its name. The other finds the blocks that a region lies in. A node
of either is a flag for a leaf, a count, and its items; above the leaves, each item leads to a node.
"""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Items = NDArray[Any]

_SPAN = [(field, "<u4") for field in ("first_sequence", "start", "last_sequence", "end")]
BLOCK = np.dtype([*_SPAN, ("offset", "<u8"), ("size", "<u8")])
ROWS_PER_BLOCK = 1024
_MOST_CHILDREN = 256
_NODE = struct.Struct("<?xH")
# Signature, children of a node, bytes of a name, bytes of its value, names.
_NAME_TREE = struct.Struct("<IIIIQ8x")
# Signature, children of a node, blocks, their span, the end of their data, rows in a block.
_BLOCK_TREE = struct.Struct("<IIQIIIIQI4x")


def name_tree(names: NDArray[np.bytes_], lengths: NDArray[Any], offset: int) -> bytes:
    """To be written at `offset`. The sequences are numbered in the order given."""
    fields = [("name", names.dtype), ("number", "<u4"), ("length", "<u4")]
    leaves = np.rec.fromarrays([names, np.arange(len(names)), lengths], dtype=fields)

    def parents(firsts: Items, lasts: Items) -> Items:
        return np.array([(name, 0) for name in firsts["name"]], [fields[0], ("offset", "<u8")])

    head = _NAME_TREE.pack(0x78CA8C91, _children(leaves), names.itemsize, 8, len(names))
    return head + _nodes(leaves[np.argsort(names)], parents, offset + len(head))


def block_tree(blocks: Items, offset: int) -> bytes:
    """To be written at `offset`, just after the blocks, which are in order."""

    def parents(firsts: Items, lasts: Items) -> Items:
        spans = firsts["first_sequence"], firsts["start"], lasts["last_sequence"], lasts["end"]
        return np.rec.fromarrays([*spans, np.zeros(len(firsts))], dtype=[*_SPAN, ("offset", "<u8")])

    span = parents(blocks[:1], blocks[-1:])[0].tolist()[:4] if len(blocks) else (0, 0, 0, 0)
    head = _BLOCK_TREE.pack(
        0x2468ACE0, _children(blocks), len(blocks), *span, offset, ROWS_PER_BLOCK
    )
    return head + _nodes(blocks, parents, offset + len(head))


def _children(leaves: Items) -> int:
    return min(_MOST_CHILDREN, max(1, len(leaves)))


def _nodes(leaves: Items, parents: Callable[[Items, Items], Items], offset: int) -> bytes:
    """The root, then each level below it. `parents` is given each node's first and last item."""
    children, levels = _children(leaves), [leaves]
    while len(levels[0]) > children:
        firsts = np.arange(0, len(levels[0]), children)
        lasts = np.minimum(firsts + children, len(levels[0])) - 1
        levels.insert(0, parents(levels[0][firsts], levels[0][lasts]))
    nodes = []
    for depth, items in enumerate(levels):
        firsts, size = np.arange(0, max(1, len(items)), children), children * items.itemsize
        offset += len(firsts) * (_NODE.size + size)
        if items is not leaves:
            child_size = _NODE.size + children * levels[depth + 1].itemsize
            items["offset"] = offset + child_size * np.arange(len(items))
        for members in np.split(items, firsts[1:]):
            nodes.append(_NODE.pack(items is leaves, len(members)))
            nodes.append(members.tobytes().ljust(size, b"\0"))
    return b"".join(nodes)
