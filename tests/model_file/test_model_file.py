"""Reading and writing models."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import cpgfind
from cpgfind.model_file import yaml_nodes
from cpgfind.model_file.catalog import shipped_models
from tests.helpers import DATA, RICH, random_cpg_model, random_model

CLEAN = """\
states: [A+, A-]
transitions:
  A+: [0.9, 0.1]
  A-: {A+: 0.00001, A-: 0.99999}
"""
EXPECTED = [[0.9, 0.1], [1e-5, 0.99999]]


def same_parameters(a, b):
    fields = ("states", "alphabet", "matrix", "emissions", "island", "start", "end", "min_length")
    return a.floors == b.floors and all(
        np.array_equal(getattr(a, field), getattr(b, field)) for field in fields
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("0.00001", "1e-5"),
        CLEAN.replace("0.00001", "'1E\u22125'"),
        CLEAN.replace("0.1]", "1/10]"),
        CLEAN.replace("A-", "A\u2212"),
        CLEAN.replace("A-:", "A\u2013:"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace("  ", "\xa0\xa0"),
        "---\n" + CLEAN + "...\n",
        CLEAN.encode() + "# Müller\n".encode("latin-1"),
        CLEAN.replace("0.9, 0.1", "0.9036, 0.1004"),
        "states: [A+, A-]\ntransitions: [[0.9, 0.1], [1e-5, 0.99999]]",
    ],
)
def test_a_model_is_read_as_meant(shell, text):
    model = cpgfind.load_model(shell.write("a.yaml", text))
    assert model.states == ("A+", "A-")
    assert_allclose(model.matrix, EXPECTED)
    assert model.island.tolist() == [True, False]
    assert model.emissions.tolist() == [[1, 0, 0, 0]] * 2


def test_names_that_yaml_would_take_for_other_things(shell):
    text = """\
states: [1, on, null]
alphabet: 0123
island: on
transitions: {1: &row [0.5, 0.25, 0.25], on: *row, null: {1: 1}}
emissions: {1: {0: 1}, on: {1: 0.5, 3: 0.5}, null: [0, 0, 1, 0]}
"""
    model = cpgfind.load_model(shell.write("a.yaml", text))
    assert (model.states, model.alphabet) == (("1", "on", "null"), "0123")
    assert model.island.tolist() == [False, True, False]
    cpgfind.save_model(model, "b.yaml")
    assert same_parameters(cpgfind.load_model("b.yaml"), model)


CHAINS = """\
classes: 2
switches: [[1, 0.5], [0.25, 1]]
weights: |
  # A+ C+ G+ T+ A- C- G- T-
  A 1 1 1 1 1 1 1 1
  G 1 1 1 1 1 1 1 1
  C 1 1 4 2 2 1 0 1
  T 1 1 1 1 1 1 1 1
"""
LOOP = """\
states: [A+, X, Y]
silent: [X, Y]
transitions: {A+: {X: 1}, X: {Y: 1}, Y: {X: 0.5, A+: 0.5}}
"""
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "states: [B]\n", "line 5: the key 'states' appears twice"),
        (CLEAN + "  A+: [1, 0]\n", "line 5: the state 'A+' appears twice"),
        (CLEAN + "min_lenght: 3\n", "line 5: unknown key 'min_lenght'; did you mean 'min_length'?"),
        (CLEAN.replace("{A+", "{B+"), "line 4: unknown state 'B+'"),
        (CLEAN.replace("0.9, 0.1", "1.1, -0.1"), "line 3: expected a probability"),
        (CLEAN.replace("0.1]", ".nan]"), "line 3: expected a probability"),
        (CLEAN.replace("0.1]", "nan]"), "line 3: expected a probability"),
        (CLEAN.replace("0.00001", ""), "line 4: expected a probability"),
        (CLEAN.replace("0.9, 0.1", "0,9, 0,1"), "line 3: row A+ needs 2 numbers"),
        (CLEAN.replace("0.9,", "0.8,"), "line 3: a row must sum to 1, but row A+ sums to 0.9"),
        (CLEAN.replace("  A+: [0.9, 0.1]\n", ""), "no row for the state 'A+'"),
        (CLEAN.replace("A-", "Other"), "'Other' needs a row in 'emissions'"),
        (CLEAN + "end: {A+: 0.1}\n", "row A+ sums to 1.1"),
        (CLEAN + "start: [0.5, 0.4]\n", "start sums to 0.9"),
        (CLEAN + "alphabet: AA\n", "line 5: the alphabet"),
        (CLEAN + "novelty: 1\nformat: 5\n", "line 6: format 5 needs a newer cpgfind"),
        (CLEAN + "end_bonus: 0.5\n", "line 5: 'end_bonus' must be a number from 1"),
        (CLEAN + "---\n" + CLEAN, "expected one model"),
        (CLEAN.replace("0.1]", "0.1"), "line 4: this is not valid YAML"),
        (LOOP, "line 2: the silent states form a loop: X -> Y -> X"),
        (CLEAN + "floors: {gc: 45}\n", "line 5: expected a share from 0 to 1"),
        (CLEAN + "floors: {cg: 0.1}\n", "line 5: unknown floor 'cg'"),
        (CLEAN + "floors: {gc: 0.4, window: 0}\n", "line 5: the window"),
        (CLEAN + "floors: {gc: 0.4}\nalphabet: CAGT\n", "line 5: 'floors' needs"),
        (CLEAN + "classes: 2\n", "line 5: 'classes' does not go with 'transitions'"),
        (CHAINS.replace("classes: 2", "classes: 5"), "line 1: there may be 2 to 4"),
        (CHAINS.replace("0.25, ", ""), "line 2: 'switches' needs 2 rows of 2"),
        (CHAINS.replace("0.25, 1", "0, 0"), "row A- sums to 0"),
        (CHAINS.replace("|", ">"), "line 3: expected 'weights: |'"),
        (CHAINS.replace("4 2", "4"), "line 7: C needs 8 numbers"),
        (CHAINS.replace("4 2", "4 nan"), "line 7: C needs 8 numbers"),
        (CHAINS.replace("4 2", "4 -2"), "line 7: C needs 8 numbers"),
        (CHAINS.replace("  T ", "  G "), "line 8: expected 1 bases not seen before"),
        (CHAINS.replace("  T ", "  # "), "no line for T"),
        ("", "empty"),
        (">chr1\nACGT\n", "looks like FASTA"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        pytest.param(ALIASES, "aliases included", id="aliases"),
        pytest.param("- " * 200_000, "levels", id="depth"),
        pytest.param(
            f"transitions: 1\nstates: {list(range(50_001))}", "50,000 states", id="states"
        ),
    ],
)
def test_a_bad_model_gives_an_error_with_its_line(shell, text, cause):
    error = shell.fail("decode", "-m", shell.write("bad.yaml", text), "rich.fa")
    assert "bad.yaml" in error
    assert cause in error


def test_a_huge_file_is_refused(shell, monkeypatch):
    monkeypatch.setattr(yaml_nodes, "MAX_CHARACTERS", 20)
    assert "at most 20 characters" in shell.fail("decode", "-m", shell.write("a", CLEAN), "rich.fa")


def test_an_unknown_name_lists_the_shipped_models(shell):
    assert "casino, durbin, human" in shell.fail("decode", "-m", "humna", "rich.fa")


@pytest.mark.parametrize("command", ["decode", "posterior", "score", "sample", "train"])
def test_a_sequence_that_the_model_cannot_emit(shell, command):
    shell.write("a.fa", ">fine\nAAA\n>odd\n" + "N" * 20 + "A" * 9000 + "C" + "A" * 9000)
    error = shell.fail(command, "-m", shell.write("a.yaml", CLEAN), "a.fa")
    assert "a.fa: record odd: the model cannot emit the symbol at position 9021" in error


def test_a_sequence_that_the_model_cannot_stop_after(shell):
    text = "states: [A+, C+]\nstart: [1, 0]\nend: [0, 1]\ntransitions: {A+: [0.5, 0.5]}"
    error = shell.fail("score", "-m", shell.write("a.yaml", text), shell.write("a.fa", ">a\nAAA"))
    assert "cannot stop after position 3" in error


@pytest.mark.parametrize("seed", range(10))
def test_a_saved_model_loses_nothing(tmp_path, seed):
    random = np.random.default_rng(seed)
    model = random_model(random, 1 + seed, seed % 3, end=seed % 2, alphabet="a#1:")
    cpgfind.save_model(model, tmp_path / "a.yaml")
    assert same_parameters(cpgfind.load_model(tmp_path / "a.yaml"), model)


def test_notes_stay_text_and_numbers_stay_numbers(shell):
    description = "yes: [no]\n# 1e-5 'é'"
    shell.run(
        "train",
        "rich.fa",
        "--method",
        "baum-welch",
        "--name",
        "007",
        "--description",
        description,
        "-o",
        "a.yaml",
    )
    plain, model = yaml.safe_load(shell.read("a.yaml")), cpgfind.load_model("a.yaml")
    assert (plain["format"], plain["name"], plain["description"]) == (4, "007", description)
    assert (model.name, model.description, model.training) == (
        "007",
        description,
        plain["training"],
    )
    assert list(plain["transitions"].values()) == model.matrix.tolist()


def test_a_file_of_format_1_opens_whole():
    """The fixture stands for the files that users have. It must never be rewritten."""
    model, plain = cpgfind.load_model(DATA / "format_1.yaml"), (DATA / "format_1.yaml").read_text()
    assert model.states == ("Fair", "Loaded", "Swap")
    assert model.matrix.tolist() == [[0.9, 0, 0.09], [0, 0.8, 0.2], [0.5, 0.5, 0]]
    assert model.emissions.tolist() == [[0.5, 0.5], [1e-05, 0.99999], [0, 0]]
    assert (model.start.tolist(), model.end.tolist()) == ([0, 0, 1], [0.01, 0, 0])
    assert (model.island.tolist(), model.min_length) == ([False, True, False], 3)
    assert model.training == yaml.safe_load(plain)["training"]


def test_models_lists_and_prints_the_shipped_ones(shell):
    names = [line.split()[0] for line in shell.run("models").splitlines()]
    assert names == list(shipped_models())
    assert {"casino", "durbin", "human", "human-order4"} <= set(names)
    shell.write("mine.yaml", shell.run("models", "mammal"))
    assert shell.run("decode", "-m", "mine.yaml", "rich.fa") == shell.run("decode", "rich.fa")


def test_a_transition_is_in_proportion_to_a_switch_times_a_weight(shell):
    model = cpgfind.load_model(shell.write("a.yaml", CHAINS + "start: [0.2, 0.8]\n"))
    assert model.states == ("A+", "C+", "G+", "T+", "A-", "C-", "G-", "T-")
    assert_allclose(model.matrix[1], np.array([1, 1, 4, 2, 1, 0.5, 0, 0.5]) / 10)
    assert_allclose(model.matrix[5], np.array([0.25, 0.25, 1, 0.5, 2, 1, 0, 1]) / 6)
    assert_allclose(model.start, [0.05] * 4 + [0.2] * 4)


@pytest.mark.parametrize(("classes", "order"), [(2, 2), (3, 1), (3, 3), (4, 2)])
def test_a_saved_model_with_context_loses_nothing(shell, classes, order):
    model = random_cpg_model(np.random.default_rng(0), order, classes)
    for saved in (model, replace(model, start=None)):
        cpgfind.save_model(saved, "a.yaml")
        assert ("weights" in yaml.safe_load(shell.read("a.yaml"))) == (order > 1)
        assert same_parameters(cpgfind.load_model("a.yaml"), saved)


def test_factors_are_saved_only_while_they_give_the_transitions(shell):
    mammal = cpgfind.load_model("mammal")
    cpgfind.save_model(mammal, "a.yaml")
    assert shell.read("a.yaml") == shell.run("models", "mammal").replace("format: 3", "format: 4")
    changed = cpgfind.train({"a": RICH}, model=mammal, update="all", iterations=np.int64(1))
    cpgfind.save_model(changed, "a.yaml")
    assert same_parameters(cpgfind.load_model("a.yaml"), changed)
    assert not same_parameters(mammal, changed)


def test_a_file_of_format_2_opens_whole():
    """This fixture, too, must never be rewritten."""
    model = cpgfind.load_model(DATA / "format_2.yaml")
    assert (model.size, model.floors, model.min_length) == (12, (0.02, 0.4, 300), 100)
    assert model.states[::4] == ("A+", "A-", "A--")
    assert_allclose(model.matrix[1], np.array([2, 2, 4, 2, 1, 1, 0, 1, 0, 0, 0, 0]) / 13)
    assert_allclose(model.start[::4], [0, 0.2, 0.05])


def test_the_8_state_model_of_the_first_release_decodes_as_it_did():
    islands = cpgfind.decode(DATA / "chr20_slice.fa.gz", DATA / "human_0.1.0.yaml", min_length=500)
    assert islands[0][:3] == ("chr20", 259303, 260176)
    assert len(cpgfind.decode({"a": "A" * 5000}, DATA / "human_0.1.0.yaml")) == 1


def test_a_file_of_format_3_opens_whole(shell):
    cpgfind.save_model(cpgfind.load_model(DATA / "format_3.yaml"), "a.yaml")
    assert cpgfind.load_model("a.yaml").end_bonus == 250
    assert cpgfind.load_model(DATA / "format_2.yaml").end_bonus == 1


def test_a_file_of_format_4_opens_whole(shell):
    cpgfind.save_model(cpgfind.load_model(DATA / "format_4.yaml"), "a.yaml")
    assert cpgfind.load_model("a.yaml").ceiling == 0.95
    assert cpgfind.load_model(DATA / "format_3.yaml").ceiling == 0.8


@pytest.mark.parametrize("switch", [0, 0.001])
def test_a_model_whose_classes_are_not_joined_gets_a_warning(shell, switch, caplog):
    text = f"states: [A+, A-]\ntransitions: [[1, {switch}], [0, 1]]"
    cpgfind.load_model(shell.write("a.yaml", text))
    assert ("no transition leads into an island" in caplog.text) == (not switch)
