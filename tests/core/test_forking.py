"""Reading in a child process gives what reading in this one does."""

import gzip
import os
import signal

import pytest

import cpgfind
from cpgfind.core.forking import from_child
from cpgfind.genome import loading
from tests.helpers import RICH, fasta

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")  # Idle threads.
TEXT = fasta({f"r{n}": RICH[1000 * n :] for n in range(20)})


@pytest.mark.parametrize("name", ["a.fa", "a.fa.gz"])
def test_commands_give_the_same_output_and_errors(shell, monkeypatch, name):
    shell.write(name, gzip.compress(TEXT.encode()) if name.endswith("gz") else TEXT)
    shell.write("bad.fa", TEXT + ">bad\nAC!")
    commands = [("decode", name), ("sample", name), ("posterior", name, "--region", "r7")]

    def outcomes():
        return [shell.run(*c, "-t", 2) for c in commands], shell.fail("decode", "bad.fa", "-t", 2)

    expected, forks, fork = outcomes(), [], os.fork
    monkeypatch.setattr(loading, "LARGE", 0)
    monkeypatch.setattr(loading, "BATCH_LENGTH", 50_000)
    monkeypatch.setattr(os, "fork", lambda: forks.append(1) or fork())
    assert outcomes() == expected
    assert len(forks) == 4

    sizes = []
    cpgfind.decode(cpgfind.Sequences(name, on_read=sizes.append, may_fork=True), threads=2)
    assert sum(sizes) == (shell.folder / name).stat().st_size
    cpgfind.decode(name, threads=2)
    assert len(forks) == 5


def test_a_child_that_is_killed_is_an_error_and_not_the_end():
    def produce(report):
        yield 1
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(cpgfind.CpgfindError, match="killed"):
        list(from_child(produce, None))


def test_a_child_that_is_no_longer_wanted_is_ended():
    items = from_child(lambda report: iter(os.getpid, None), None)
    child = next(items)
    items.close()
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)
