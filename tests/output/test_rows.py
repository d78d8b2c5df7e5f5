"""The text kernel against Python's own formatting."""

from decimal import Decimal as Exact

import numpy as np
import pytest

from cpgfind.core.tables import Text
from cpgfind.output.rows import Decimal, print_table


@pytest.mark.parametrize("places", [0, 1, 3, 4, 5, 15])
def test_numbers_and_words(places):
    powers = 10 ** np.arange(19)
    units = np.concatenate((powers, powers - 1, -powers, [2**63 - 1, 2 - 2**63, 2**31, 123456789]))
    words = ["", "é", "a" * 16, "b" * 17, "c" * 300]
    choices = np.arange(len(units)) % len(words)
    text = print_table(units, Text(words, choices), Decimal(units, places), "d" * 20)
    assert bytes(text).decode() == "".join(
        f"{unit}\t{words[choice]}\t{Exact(unit).scaleb(-places):f}\t{'d' * 20}\n"
        for unit, choice in zip(units.tolist(), choices, strict=True)
    )


def test_what_is_not_finite_prints_as_na():
    column = Decimal.rounded(np.array([np.nan, -np.inf, -0.126]), 2)
    assert bytes(print_table(column)) == b"NA\nNA\n-0.13\n"


@pytest.mark.parametrize("choice", [-1, 1])
def test_a_choice_outside_the_words_is_refused(choice):
    with pytest.raises(IndexError):
        print_table(Text(["a"], np.array([choice])))
