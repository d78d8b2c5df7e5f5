"""The folders are the layers, and imports point one way through them."""

import ast
import re
import tomllib
from collections import Counter
from importlib import import_module
from importlib.machinery import ExtensionFileLoader
from pathlib import Path

import pytest
import yaml

import cpgfind

PROJECT = Path(__file__).parents[1]
ROOT = Path(cpgfind.__file__).parent
LAYERS = [
    *("__init__ __main__", "cli", "api", "output", "pipeline", "methylation", "training"),
    *("analysis", "genes", "genome", "model_file", "formats", "hmm", "core"),
    "errors models __version__",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
MODULES = sorted(path.relative_to(ROOT).with_suffix("") for path in ROOT.rglob("*.py"))


def tree(module):
    return ast.parse((ROOT / module).with_suffix(".py").read_text())


def imported(code):
    """Each of our names that the code imports, in any form, as its parts after `cpgfind`."""
    for node in ast.walk(code):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "imports are absolute"
            for alias in node.names:
                name = ".".join(filter(None, (getattr(node, "module", ""), alias.name)))
                package, *parts = name.removeprefix("cython.cimports.").split(".")
                if package == "cpgfind":
                    yield parts or ["__init__"]


def test_every_form_of_import_is_seen():
    code = "import os, cpgfind.cli.job\nimport cpgfind\ndef f():\n from cpgfind import api"
    assert list(imported(ast.parse(code))) == [["cli", "job"], ["__init__"], ["api"]]


@pytest.mark.parametrize("module", MODULES, ids=str)
def test_a_module_imports_nothing_from_above(module):
    home = module.parts[0]
    for target, *rest in imported(tree(module)):
        assert DEPTH[target] >= DEPTH[home]
        assert (home, target) != ("model_file", "hmm") or rest[0] in ("model", "chains")


def test_no_two_modules_share_a_name():
    counts = Counter(module.name for module in MODULES)
    assert [name for name, count in counts.items() if count > 1] == ["__init__"]


@pytest.mark.parametrize("module", [m for m in MODULES if m.parts[0] != "cli"], ids=str)
def test_only_the_command_line_speaks_in_flags(module):
    texts = [str(node.value) for node in ast.walk(tree(module)) if isinstance(node, ast.Constant)]
    # Text that spells out a whole command is advice for the shell.
    assert not [
        text for text in texts if re.search(r"(^| )--[a-z]", text) and "cpgfind " not in text
    ]


@pytest.mark.parametrize("module", [m for m in MODULES if re.match("_[a-z]", m.name)], ids=str)
def test_a_kernel_is_compiled_from_its_present_source(module):
    """Python would run a kernel that pyproject.toml does not list, or a stale build of one."""
    kernel = import_module(".".join(("cpgfind", *module.parts)))
    assert isinstance(kernel.__loader__, ExtensionFileLoader)
    assert kernel.__doc__.split() == ast.get_docstring(tree(module)).split()
    if (ROOT.parent / "pyproject.toml").exists():
        source = (ROOT / module).with_suffix(".py")
        assert Path(kernel.__file__).stat().st_mtime >= source.stat().st_mtime


def conda_recipe():
    return yaml.safe_load((PROJECT / ".ci/conda/recipe.yaml").read_text())


def test_the_conda_recipe_is_of_this_version():
    assert conda_recipe()["package"]["version"] == cpgfind.__version__


def test_every_build_asks_for_the_same_cython():
    def cython(requirements):
        (found,) = (each for each in requirements if each.startswith("cython"))
        return found.replace(" ", "")

    pyproject = tomllib.loads((PROJECT / "pyproject.toml").read_text())
    expected = cython(pyproject["build-system"]["requires"])
    assert cython(conda_recipe()["requirements"]["host"]) == expected
    assert cython(pyproject["project"]["optional-dependencies"]["dev"]) == expected
