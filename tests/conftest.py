import re
from typing import NamedTuple

import pytest

from cpgfind.cli.main import cpgfind
from cpgfind.hmm import blocks, symbols
from tests.helpers import RICH, fasta


class Outcome(NamedTuple):
    status: int
    output: str
    errors: str


class Shell:
    """Runs commands in this process, in an empty folder."""

    def __init__(self, folder, capture):
        self.folder, self._capture = folder, capture

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_text()

    def attempt(self, *arguments):
        self._capture.readouterr()
        with pytest.raises(SystemExit) as stop:
            cpgfind(list(map(str, arguments)), prog_name="cpgfind")
        texts = (text.decode(errors="surrogateescape") for text in self._capture.readouterr())
        return Outcome(stop.value.code, *texts)

    def run(self, *arguments):
        outcome = self.attempt(*arguments)
        assert outcome.status == 0, outcome.errors
        return outcome.output

    def fail(self, *arguments):
        """Expect one line of error, and no file left behind. Returns the line."""
        before = set(self.folder.iterdir())
        outcome = self.attempt(*arguments, "-o", "unwanted")
        assert outcome.status == 1, outcome
        error = re.sub("^cpgfind: training by .*\n", "", outcome.errors)
        assert error.startswith("cpgfind: error: ")
        assert error.count("\n") == 1
        assert set(self.folder.iterdir()) == before
        return error


@pytest.fixture
def shell(tmp_path, monkeypatch, capfdbinary):
    monkeypatch.chdir(tmp_path)
    shell = Shell(tmp_path, capfdbinary)
    shell.write("rich.fa", fasta({"rich": RICH}))
    return shell


@pytest.fixture(autouse=True)
def tight_buffers(monkeypatch):
    """With no room to spare, `make test-bounds` sees a kernel that overruns the symbols."""
    monkeypatch.setattr(symbols, "_RESERVED_BYTES", 16)


@pytest.fixture
def shrink(monkeypatch):
    """Make blocks and tasks so small that a short sequence crosses many of their edges."""

    def apply(length, task_cells=None):
        monkeypatch.setattr(blocks, "BLOCK_LENGTH", length)
        monkeypatch.setattr(blocks, "TASK_CELLS", task_cells or 10 * length)

    return apply
