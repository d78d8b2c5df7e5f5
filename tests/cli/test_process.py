"""Signals, and standard streams that are closed."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import COMMAND, RICH, fasta

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
# Runs the command, and signals it from inside an import that swallows every exception.
SIGNALLED_IN_IMPORT = """
import signal, sys
from cpgfind.__main__ import run
number, module = int(sys.argv.pop(1)), sys.argv.pop(1)
def hook(event, arguments):
    if event == "import" and arguments[0] == module:
        try:
            signal.raise_signal(number)
        except BaseException:
            pass
sys.addaudithook(hook)
run()
"""


def unignore():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell ignores it for its background jobs.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # And nohup ignores this one.


def start_stalled(name, threads=1, prepare=unignore):
    """A job that has opened its output, and waits for more input."""
    command = [*COMMAND, "posterior", "-", "-o", name, "-t", str(threads)]
    process = subprocess.Popen(command, preexec_fn=prepare, **PIPES)
    process.stdin.write(fasta({"a": RICH * 20}).encode())
    process.stdin.flush()
    assert list(Path().glob(".*partial*"))
    return process


def status_after(process, number):
    """Python can miss a signal that comes just as it enters a system call, so it is sent twice."""
    process.send_signal(number)
    try:
        return process.wait(2)
    except subprocess.TimeoutExpired:
        process.send_signal(number)
        return process.wait(60)


@pytest.mark.parametrize(
    ("name", "number", "threads"),
    [
        ("old.bg", signal.SIGINT, 1),
        ("old.bg", signal.SIGTERM, 2),
        ("old.gz", signal.SIGTERM, 1),
        ("old.xz", signal.SIGINT, 2),
        ("old.zst", signal.SIGHUP, 1),
        ("old.bz2", signal.SIGUSR2, 2),
        ("old.bw", signal.SIGTERM, 2),
    ],
)
def test_a_signal_leaves_the_old_file(shell, name, number, threads):
    shell.write(name, "old")
    with start_stalled(name, threads) as process:
        assert status_after(process, number) == -number
        assert process.stderr.read() == b""
    assert shell.read(name) == "old"
    assert sorted(path.name for path in Path().iterdir()) == [name, "rich.fa"]


def test_an_ignored_signal_stays_ignored(shell):
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    with start_stalled("a.bg", prepare=nohup) as process:
        process.send_signal(signal.SIGHUP)
        process.communicate()
    assert process.returncode == 0
    assert shell.read("a.bg").startswith("a\t0\t")


@pytest.mark.parametrize("module", ["click", "numpy"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_import_cannot_swallow_a_signal(shell, number, module):
    command = [sys.executable, "-c", SIGNALLED_IN_IMPORT, str(number), module, "decode", "rich.fa"]
    result = subprocess.run(command, preexec_fn=unignore, capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (-number, b"", b"")


def run_line(line):
    return subprocess.run(
        f"{shlex.join(COMMAND)} {line}", shell=True, capture_output=True, text=True
    )


@pytest.mark.parametrize("redirection", ["2>&-", "2>&- <&-", "2</dev/null"])
def test_without_standard_error_the_output_is_data_alone(shell, redirection):
    line = "train rich.fa -m durbin --method viterbi --iterations 2"
    expected = shell.attempt(*line.split())
    assert expected.errors
    result = run_line(f"{line} {redirection}")
    assert (result.returncode, result.stdout) == (0, expected.output)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("decode rich.fa --chrom-sizes sizes >&-", "standard output: cannot write"),
        ("decode - -o a.bed <&-", "standard input: "),
        ("--help 1</dev/null", "Bad file descriptor"),
    ],
)
def test_a_closed_stream_is_one_line_of_error(shell, line, cause):
    result = run_line(line)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr
    assert [path.name for path in Path().iterdir()] == ["rich.fa"]


def test_a_named_output_needs_no_standard_stream(shell):
    assert run_line("posterior rich.fa -o a.bw <&- >&- 2>&-").returncode == 0
    shell.run("posterior", "rich.fa", "-o", "b.bw")
    assert Path("a.bw").read_bytes() == Path("b.bw").read_bytes()
