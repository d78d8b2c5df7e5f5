"""Imports point one way, as docs/architecture.md lays out."""

import ast
from pathlib import Path

import pytest

import cpgfind

ROOT = Path(cpgfind.__file__).parent
LAYERS = [
    "__init__ __main__ cli",
    "api reports",
    "training",
    "islands track _levels shores paths scoring simulation evaluation plot",
    "sequences batch regions labels dna catalog",
    "formats",
    "hmm",
    "intervals arrays threads options errors models",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
MODULES = sorted(path.relative_to(ROOT) for path in ROOT.rglob("*.py"))


@pytest.mark.parametrize("module", MODULES, ids=str)
def test_a_module_imports_nothing_from_above(module):
    home = module.parts[0].removesuffix(".py")
    for node in ast.walk(ast.parse((ROOT / module).read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("cpgfind"):
            for alias in node.names:
                _, target, *rest = f"{node.module}.{alias.name}".split(".")
                assert target == "__version__" or DEPTH[target] >= DEPTH[home]
                assert (home, target) != ("formats", "hmm") or rest[0] == "model"
