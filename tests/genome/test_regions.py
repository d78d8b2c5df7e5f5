"""Regions are read as `samtools faidx` reads them."""

import pytest

import cpgfind

RECORDS = {"a": "A" * 2700, "a:1-2000": "C" * 2600, "chr1:0-2500": "G" * 2500}


def window(region):
    for batch in cpgfind.Sequences(RECORDS, region=region).batches("ACGT", 1):
        places = batch.places(batch.wanted)
        found = places["chrom"].at(0), places["start"][0], places["end"][0]
    return found


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        ("{a}:1-2000", ("a", 0, 2000)),
        ("{a}", ("a", 0, 2700)),
        ("{a:1-2000}", ("a:1-2000", 0, 2600)),
        ("{a:1-2000}:5-10", ("a:1-2000", 4, 10)),
        ("a:1-2000:5-10", ("a:1-2000", 4, 10)),
        ("chr1:0-2500", ("chr1:0-2500", 0, 2500)),
        ("a:1k-2k", ("a", 999, 2000)),
        ("a:1.5K-1G", ("a", 1499, 2700)),
        ("a:1e3-0.002M", ("a", 999, 2000)),
        ("a:-2,000", ("a", 0, 2000)),
        ("a:100-", ("a", 99, 2700)),
        ("a:", ("a", 0, 2700)),
    ],
)
def test_the_forms_of_a_region(region, expected):
    assert window(region) == expected


def test_an_ambiguous_region_says_how_to_choose():
    with pytest.raises(cpgfind.CpgfindError, match=r"write \{a\}:1-2000 or \{a:1-2000\}"):
        window("a:1-2000")
