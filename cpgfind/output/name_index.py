"""Mend the index of sequence names in a bigWig or bigBed file from pybigtools.

The index is a B+ tree. The library puts every name into one node,
whose count has 16 bits. The other library, pyBigWig, takes time that grows with the square of the
number of sequences.
"""

import os
import struct
from pathlib import Path

# Readers in Java take the count as signed.
_LARGEST_NODE = 2**15 - 1
_BLOCK_SIZE = 256
# In the file's header: its signature, and where the tree is.
_SIGNATURE, _TREE_OFFSET = slice(0, 4), slice(8, 16)
# Signature, block size, key size, value size, number of items.
_TREE_HEADER = struct.Struct("=4sIIIQ8x")
# Whether it is a leaf, and its number of items.
_NODE_HEADER = struct.Struct("=?xH")
_OFFSET = struct.Struct("=Q")


def mend_name_index(path: Path) -> None:
    """If the one node is overfull, append a proper tree and point the header at that."""
    with path.open("r+b") as file:
        header = file.read(_TREE_OFFSET.stop)
        file.seek(*_OFFSET.unpack(header[_TREE_OFFSET]))
        signature, _, key_size, value_size, count = _TREE_HEADER.unpack(
            file.read(_TREE_HEADER.size)
        )
        is_leaf, _ = _NODE_HEADER.unpack(file.read(_NODE_HEADER.size))
        if not is_leaf or count <= _LARGEST_NODE:
            return
        items = sorted(file.read(key_size + value_size) for _ in range(count))
        start = file.seek(0, os.SEEK_END)
        file.write(_TREE_HEADER.pack(signature, _BLOCK_SIZE, key_size, value_size, count))
        file.write(_nodes(items, key_size, file.tell()))
        file.write(header[_SIGNATURE])  # A file ends as it begins.
        file.seek(_TREE_OFFSET.start)
        file.write(_OFFSET.pack(start))


def _nodes(items: list[bytes], key_size: int, start: int) -> bytes:
    """The tree over sorted items, to be written at `start`: the root, then each level from below.

    An item is a key and 8 bytes: in a leaf the sequence's number and length, and elsewhere the
    offset of the child that begins with that key.
    """
    node_size = _NODE_HEADER.size + _BLOCK_SIZE * len(items[0])

    def node(members: list[bytes], is_leaf: bool) -> bytes:
        return (_NODE_HEADER.pack(is_leaf, len(members)) + b"".join(members)).ljust(
            node_size, b"\0"
        )

    below: list[bytes] = []
    while len(items) > _BLOCK_SIZE:
        is_leaf, parents = not below, []
        for first in range(0, len(items), _BLOCK_SIZE):
            offset = start + node_size * (1 + len(below))
            parents.append(items[first][:key_size] + _OFFSET.pack(offset))
            below.append(node(items[first : first + _BLOCK_SIZE], is_leaf))
        items = parents
    return node(items, not below) + b"".join(below)
