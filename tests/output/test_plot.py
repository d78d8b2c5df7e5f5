"""What a picture says, read from its SVG."""

from xml.etree import ElementTree

from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from matplotlib.image import imread

import cpgfind
from tests.helpers import RICH, cpgs, fasta, rows


def words(shell, *arguments):
    shell.run("plot", *arguments, "-o", "a.svg")
    return set(ElementTree.parse("a.svg").getroot().itertext())


def test_a_single_record_is_drawn_whole_with_its_model_and_islands(shell):
    islands = {
        f"{start + 1:,}-{end:,}" for _, start, end, *_ in rows(shell.run("decode", "rich.fa"))
    }
    assert islands
    assert {"rich:1-40,000", "model: mammal", *islands} <= words(shell, "rich.fa")


def test_several_records_need_a_region(shell):
    outcome = shell.attempt("plot", "rich.fa", shell.write("b.fa", ">b\nACGT\n"), "-o", "a.png")
    assert (outcome.status, "--region; they begin rich, b" in outcome.errors) == (2, True)
    assert "is empty" in shell.fail("plot", shell.write("c.fa", ">c\n"))


def test_a_genbank_record_answers_to_either_name(shell):
    record = SeqRecord(
        Seq(RICH[:3000]), "AB000001.2", "HUMPROM", annotations={"molecule_type": "DNA"}
    )
    SeqIO.write(record, "a.gb", "genbank")
    genes = shell.write("genes.bed", "HUMPROM\t5\t900\t$<b>$\t0\t-\n")
    for name in ("AB000001.2", "AB000001", "HUMPROM"):
        found = words(shell, "a.gb", "--region", f"{name}:1-2000", "--genes", genes)
        assert {"AB000001.2:1-2,000", "genes", "$<b>$"} <= found


def test_methylation_is_drawn_at_its_level(shell):
    shell.write("a.fa", fasta({"first": RICH[:500], "a": RICH[:5000], "last": RICH[:500]}))

    def height(methylated):
        sites = (f"a\t{at}\t{at + 2}\t{methylated}\t10\n" for at in cpgs(RICH[:5000]))
        calls = shell.write("calls", "".join(sites))
        shell.run(
            "plot", "a.fa", "--region=a", "--methylation", calls, "--layout=counts", "-o", "a.png"
        )
        pixels = imread("a.png")
        return -(pixels[..., 0] - pixels[..., 2] > 0.5).nonzero()[0].mean()

    assert height(9) > height(1) + 50


def test_plot_draws_the_region_with_names_as_text(shell):
    shell.write("a.fa", fasta({"$x^$<": "N" * 500 + RICH}))
    shell.write("my_$track$.bed", "$x^$<\t9000\t12000\nother\t1\t2\n")
    plot = ["plot", "a.fa", "-mdurbin", "--track", "my_$track$.bed", "--region"]
    shell.run(*plot, "$x^$<:1-30000", "-o", "a.svg")
    words = set(ElementTree.parse("a.svg").getroot().itertext())
    assert {"$x^$<:1-30,000", "my_$track$.bed", "islands", "GC fraction"} <= words

    def green_share(region):
        shell.run(*plot, region, "-o", "a.png")
        pixels = imread("a.png")
        return (pixels[..., 1] - pixels[..., 0] > 0.2).mean()

    assert green_share("$x^$<:28000-29000") > 0.15
    assert green_share("$x^$<:1-1") == 0
    assert "no sequence name matches" in shell.fail("plot", "rich.fa", *plot[2:], "rich")


def test_a_region_on_an_empty_record(shell):
    assert "empty" in shell.fail("plot", shell.write("a.fa", ">a\nACGT\n>e\n"), "--region", "e")


def test_the_size_of_a_picture_and_the_text_of_a_pdf(shell):
    shell.run("plot", "rich.fa", "--width", 3.5, "--dpi", 300, "-o", "a.png")
    assert imread("a.png").shape[1] == 1050
    shell.run("plot", "rich.fa", "-o", "a.pdf")
    content = (shell.folder / "a.pdf").read_bytes()
    assert b"/FontFile2" in content  # A TrueType font, and not outlines.
    assert b"/Type3" not in content


def test_a_lone_cpg_does_not_set_the_scale_of_the_ratio():
    assert cpgfind.plot({"a": "AT" * 200 + "CG" + "AT" * 200}).axes[-1].get_ylim() == (0, 2)


def test_no_other_definition_is_drawn_under_the_mask_of_ucsc(shell):
    options = "--mask", "--method", "ucsc", "--compare", "takai-jones"
    outcome = shell.attempt("plot", "rich.fa", *options, "-o", "a.png")
    assert outcome.status == 2
    assert "by --compare" in outcome.errors
