"""The guides that use the bundled data run, and print what they show."""

import doctest
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from pytest import approx

import cpgfind
from tests.helpers import COMMAND, DATA, SLICE, bash, needs, rows

PROJECT = Path(__file__).parents[2]
# The command keeps the sanitizer of `make test-bounds`, which `bash` takes from the other programs.
PRELOAD = shlex.quote(os.environ.get("LD_PRELOAD", ""))
PRELUDE = f'exec 2>&1; cpgfind() {{ LD_PRELOAD={PRELOAD} {shlex.join(COMMAND)} "$@"; }}\n'


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)


def follow(page, shell):
    """Save the page's model files, and run each line that begins with $."""
    for name in (SLICE.name, "promoter.txt"):
        shutil.copy(DATA / name, shell.folder)
    for text in blocks(page, "yaml"):
        shell.write(text.split()[1], text)
    steps = re.findall(r"^\$ (.*)\n([^$]*)", "".join(blocks(page, "console")), re.MULTILINE)
    assert steps
    for command, shown in steps:
        printed, leeway = bash(PRELUDE + command), doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shown, printed, leeway), f"{command}\n{printed}"


@pytest.mark.parametrize("page", ["README.md", "docs/genome.md", "docs/standard-islands.md"])
def test_a_guide(page, shell):
    (shell.folder / "tests").symlink_to(DATA.parent)
    follow(page, shell)


def test_one_sequence(shell):
    follow("docs/one-sequence.md", shell)
    assert (shell.folder / "promoter.png").read_bytes().startswith(b"\x89PNG")


def test_the_tutorial(shell):
    follow("docs/tutorial.md", shell)
    for name in ("counted.yaml", "learned.yaml"):
        matrix = cpgfind.load_model(name).matrix
        assert [matrix[1, 2], matrix[5, 6]] == approx([0.27, 0.078], rel=0.05)


@needs("bedtools")
def test_a_cpg_across_a_border_gets_one_label(shell):
    shutil.copy(SLICE, shell.folder / "genome.fa.gz")
    borders = [run.end for run in cpgfind.flanks(SLICE)[:4]]
    shell.write("cpgs.bed", "".join(f"chr20\t{end - 1}\t{end + 1}\n" for end in borders))
    bash(PRELUDE + blocks("docs/recipes.md", "sh")[0])
    labels = [row[3] for row in rows(shell.read("labelled.bed"))]
    assert labels == ["open_sea", "shelf", "shore", "island"]


@pytest.mark.parametrize("page", [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))])
def test_every_link_leads_somewhere(page):
    for file, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((.*?)\)", page.read_text())
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]
