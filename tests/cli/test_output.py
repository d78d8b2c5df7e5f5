"""Output files, failures, signals and the terminal."""

import os
import pty
import resource
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest

import cpgfind
from cpgfind.cli.main import cpgfind as group
from tests.helpers import COMMAND, POOR, RICH, SLICE, fasta

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def test_an_error_leaves_the_old_file(shell):
    shell.write("old.bed", "old")
    shell.write("bad.fa", fasta({"good": RICH, "bad": "AC!"}))
    assert shell.attempt("decode", "bad.fa", "-o", "old.bed", "--chrom-sizes", "sizes").status == 1
    assert shell.read("old.bed") == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["bad.fa", "old.bed", "rich.fa"]


@pytest.mark.parametrize("name", ["old.bedGraph", "old.bg.gz", "old.bg.xz", "old.bg.zst", "old.bw"])
def test_a_full_disk_leaves_the_old_file(shell, name):
    shell.write(name, "old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    command = [*COMMAND, "posterior", "rich.fa", "--precision", "6", "-o", name]
    result = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert f"{name}: cannot write" in result.stderr
    assert shell.read(name) == "old"
    assert len(list(Path().iterdir())) == 2


def test_a_bigwig_that_cannot_be_finished_is_not_published(shell):
    """The one row fits in the limit, and the whole file does not."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    command = [*COMMAND, "posterior", shell.write("a.fa", ">a\nAAAA"), "-o", "a.bw"]
    result = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert sorted(path.name for path in Path().iterdir()) == ["a.fa", "rich.fa"]


def test_no_islands_give_an_empty_file(shell):
    shell.run("decode", shell.write("poor.fa", fasta({"poor": POOR})), "-o", "none.bed")
    assert shell.read("none.bed") == ""


def test_links_pipes_and_devices_are_written_through(shell):
    expected = shell.run("decode", "rich.fa")
    Path(shell.write("real.bed", "old")).chmod(0o640)
    Path("link.bed").symlink_to("real.bed")
    shell.run("decode", "rich.fa", "-o", "link.bed")
    assert Path("link.bed").is_symlink()
    assert (shell.read("real.bed"), Path("real.bed").stat().st_mode & 0o777) == (expected, 0o640)

    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE, text=True) as reader:
        shell.run("decode", "rich.fa", "-o", "pipe")
        assert reader.stdout.read() == expected
    assert Path("pipe").is_fifo()

    assert shell.run("decode", "rich.fa", "-o", os.devnull) == ""
    assert Path(os.devnull).is_char_device()
    with Path("real.bed").open("a") as appended:
        subprocess.run([*COMMAND, "decode", "rich.fa", "-o", "/dev/stdout"], stdout=appended)
    assert shell.read("real.bed") == 2 * expected


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["decode rich.fa --chrom-sizes", "simulate --labels"])
def test_the_output_that_failed_is_the_one_named(shell, command):
    assert "/dev/full: cannot write" in shell.fail(*command.split(), "/dev/full")


def test_no_output_is_published_unless_all_are(shell):
    """The sizes fit in the limit. The track passes it only when its compressor is closed."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    command = [*COMMAND, "posterior", "rich.fa", "-o", "a.bg.bz2", "--chrom-sizes", "sizes"]
    result = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert result.stderr.startswith("cpgfind: error: a.bg.bz2: cannot write")
    assert [path.name for path in Path().iterdir()] == ["rich.fa"]


@pytest.mark.parametrize(
    "command",
    [
        "decode rich.fa -o ./rich.fa",
        "decode rich.fa -o link",
        "posterior rich.fa --chrom-sizes rich.fa",
        "decode rich.fa -m a.yaml -o a.yaml",
        "train rich.fa --labels a.bed -o a.bed",
        "evaluate a.bed --truth a.bed --fasta rich.fa -o a.bed",
        "simulate -m a.yaml --labels a.yaml",
        "duration geometric --mean 5 -m a.yaml -o a.yaml",
    ],
)
def test_an_output_may_not_be_an_input(shell, command):
    Path("link").symlink_to("rich.fa")
    shell.write("a.yaml", shell.run("models", "durbin"))
    shell.write("a.bed", "rich\t1\t500\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = shell.attempt(*command.split())
    assert outcome.status == 1
    assert "also an input" in outcome.errors
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_output_that_cannot_be_made(shell):
    for path in ("absent/a.bed", ".", "absent/"):
        outcome = shell.attempt("decode", "rich.fa", "-o", path)
        assert (outcome.status, outcome.errors.count("\n")) == (1, 1)
        assert f"{path}: cannot write" in outcome.errors


def test_a_closed_pipe_ends_the_command_quietly():
    with subprocess.Popen([*COMMAND, "posterior", SLICE, "--precision", "9"], **PIPES) as process:
        assert process.stdout.readline().startswith(b"chr20\t60000\t")
        process.stdout.close()
        assert process.wait(60) == -signal.SIGPIPE
        assert process.stderr.read() == b""


BAD_OPTIONS = {
    "decode rich.fa --method posterior --threshold nan": "threshold must be from 0 to 1, not nan",
    "decode rich.fa --method posterior --threshold 1.5": "threshold must be from 0 to 1, not 1.5",
    "decode rich.fa --threshold 0.5": "--threshold needs --method posterior",
    "decode rich.fa --min-length -1": "length must be at least 0, not -1",
    "decode rich.fa --merge 99999999999999999999999": "must be from 0 to 1e+15, not 9999",
    "decode rich.fa --threads 0": "--threads must be from 1 to 1024, not 0",
    "decode rich.fa --region rich:0-5": "rich:0-5 must count from 1",
    "decode rich.fa --region rich:9-5": "end after it starts",
    "decode rich.fa --region rich:1.5-9": "--region must be a whole number, not 1.5",
    "decode rich.fa --flanks --format tsv": "--format must be bed with --flanks",
    "decode rich.fa --states --min-length 0": "--min-length does not go with --states",
    "decode rich.fa -o a --chrom-sizes ./a": "two outputs go to the same place",
    "decode rich.fa -o a --summary ./a": "two outputs go to the same place",
    "decode rich.fa --summary a.pdf": "name it .json or .html",
    "decode rich.fa --flanks --summary a": "--summary does not go with --flanks",
    "decode rich.fa --genes a": "--genes needs --summary, or an output in TSV, GFF3 or bigBed",
    "decode rich.fa --gene-table a.tsv": "--gene-table needs --genes",
    "decode rich.fa --flanks --gene-table a.tsv": "--gene-table does not go with --flanks",
    "decode rich.fa --states -o a.bb": "cannot be written as .bb",
    "decode rich.fa -o a.bed -o ./a.bed": "two outputs go to the same place",
    "decode rich.fa --methylation a;b=rich.fa": "a sample's name must be",
    "score rich.fa -o a.tsv -o b.tsv": "give it only once",
    "train rich.fa -o a.yaml -o b.yaml": "give it only once",
    "plot rich.fa -o a.png -o b.png": "give it only once",
    "plot rich.fa -o a.png --width 1000": "--width must be from 3 to 30",
    "decode rich.fa --layout counts": "--layout needs --methylation",
    "decode rich.fa --track-line -o a.bb": "--track-line does not go",
    "decode rich.fa --track-line -o a.fa": "--track-line does not go",
    "decode - -": "standard input can be read only once",
    "decode rich.fa -o a.bw": "a.bw: this output cannot be written as .bw; name it .bed or",
    "plot rich.fa -o a.png --region rich:1-5 --region rich:7-9": "'--region': give it only once",
    "decode rich.fa -m casino --mask": "--mask applies only to DNA models",
    "posterior rich.fa --bin 0": "must be at least 1, not 0",
    "posterior rich.fa --precision 99": "precision must be from 0 to 15, not 99",
    "posterior rich.fa --track-line -o a.bw": "--track-line does not go",
    "train rich.fa --tolerance nan": "tolerance must be from 0 to 1e+15, not nan",
    "train rich.fa --pseudocount inf": "pseudocount must be from 0 to 1e+15, not inf",
    "train rich.fa --iterations 0": "iterations must be at least 1, not 0",
    "train rich.fa --order 4": "--order needs --method baum-welch",
    "train rich.fa --order 6": "order must be from 1 to 5, not 6",
    "train rich.fa --method counts": "--method counts needs --labels",
    "train rich.fa --prior durbin": "--prior and --prior-weight go together",
    "train rich.fa -m casino --update tied": "needs a CpG model",
    "sample rich.fa -n 0": "must be from 1 to 1e+09, not 0",
    "simulate --seed -1": "seed must be at least 0, not -1",
    "duration geometric --mean nan": "not nan",
    "duration minimum --mean 100 --shortest 200": "at least 200, not 100",
    "duration range --shortest 9 --longest 5": "not 5",
    "duration range --shortest 9": "needs --longest",
    "duration geometric --mean 5 --stages 2": "--stages",
    "plot rich.fa --region rich -o a.txt": "name it .png or .svg or .pdf",
}


@pytest.mark.parametrize("command", BAD_OPTIONS)
def test_a_bad_option_is_a_usage_error(shell, command):
    outcome = shell.attempt(*command.split())
    assert (outcome.status, outcome.output) == (2, "")
    assert BAD_OPTIONS[command] in outcome.errors
    assert len(list(Path().iterdir())) == 1


def test_chrom_sizes(shell):
    shell.write("more.fa", ">empty\n>gap\nNNNN\n>b\nACG\n")
    shell.run("posterior", "rich.fa", "more.fa", "--region", "b", "--chrom-sizes", "sizes")
    assert shell.read("sizes") == "rich\t40000\ngap\t4\nb\t3\n"


@pytest.mark.parametrize("name", ["", *group.commands])
def test_every_help_has_an_example(shell, name):
    assert f"Example:\n    cpgfind {name}" in shell.run(*name.split(), "--help")


def test_help_and_decode_import_only_what_they_need(shell):
    def imports(*arguments):
        command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert "numpy" not in imports("decode", "--help")
    plain = imports("decode", "rich.fa")
    unwanted = ("scipy", "tqdm", "matplotlib", "jinja2", "summary", "genes", "methylome")
    assert [name for name in unwanted if name in plain] == []


def test_version_and_completion(shell):
    assert shell.run("--version") == f"cpgfind {cpgfind.__version__}\n"
    asking = {
        "_CPGFIND_COMPLETE": "bash_complete",
        "COMP_WORDS": "cpgfind decode -m du",
        "COMP_CWORD": "3",
    }
    answer = subprocess.check_output(COMMAND, env=os.environ | asking, text=True)
    assert answer.split() == ["plain,durbin"]


@pytest.mark.parametrize("quiet", [False, True])
def test_a_terminal_gets_progress_and_a_summary(shell, quiet):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    at_once = "from cpgfind.cli import console, main; console.PROGRESS_DELAY = 0; main.main()"
    command = [sys.executable, "-c", at_once, "decode", "-", *["--quiet"] * quiet]
    with subprocess.Popen(command, **PIPES | {"stderr": theirs}) as process:
        output = process.communicate(fasta(dict.fromkeys("ab", RICH * 20)).encode())[0].decode()
    os.write(theirs, b"end")
    screen = b""
    while not screen.endswith(b"end"):
        screen += os.read(ours, 10_000)
    assert all(line[0] in "ab" for line in output.splitlines())
    assert (b"reading" in screen) == (b"1,600,000 bases in 2 sequences" in screen) == (not quiet)
    assert (screen == b"end") == quiet


@pytest.mark.parametrize("option", ["--states", "--flanks"])
def test_chrom_sizes_go_with_tiles_too(shell, option):
    shell.run("decode", "rich.fa", option, "--chrom-sizes", "sizes")
    assert shell.read("sizes") == "rich\t40000\n"


def test_gff3_declares_only_the_wanted_sequence_after_an_empty_record(shell):
    shell.write("a.fa", fasta({"empty": "", "a": POOR, "b": RICH, "c": POOR}))
    lines = shell.run("decode", "a.fa", "--region", "b", "--format", "gff3").splitlines()
    assert [line for line in lines if line.startswith("##s")] == ["##sequence-region b 1 40000"]


def test_a_terminal_is_told_only_of_the_wanted_bases(shell, monkeypatch):
    shell.write("a.fa", fasta({"a": POOR, "b": RICH, "c": POOR}))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    errors = shell.attempt("decode", "a.fa", "--region", "b:1-500").errors
    assert "read 500 bases in 1 sequence;" in errors
