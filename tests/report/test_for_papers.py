"""Tables and figures that fit a paper, compiled by LaTeX."""

import io
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from matplotlib.text import Text
from support import ROOT

import labctl
from labctl.display import latex
from labctl.display.fitting import parts_of
from labctl.display.sheet import Amount, Sheet

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
ONE_COLUMN, TWO_COLUMNS = "a4paper", "a4paper,twocolumn"
NUMBER = r"\d+(?:\.\d+)?"


def compiled(body, layout, packages=""):
    """The paper's text. Nothing may stick out of its page or column."""
    start = rf"\documentclass[{layout}]{{article}}{packages}\begin{{document}}"
    Path("paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}\n")
    for _ in range(2):  # for references, and for a longtable's widths
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, input=b""
        )
        assert done.returncode == 0, done.stdout[-600:]
    log = Path("paper.log").read_text(errors="replace")
    assert not re.findall(r"Overfull .*\n.*|Float too large.*|.*undefined.*|.*multiply.*", log)
    return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], text=True)


def fonts_of(pdf):
    return subprocess.check_output(["pdffonts", pdf], text=True).splitlines()[2:]


@needs_latex
@pytest.mark.parametrize(("suffix", "layout"), [("", ONE_COLUMN), ("-narrow", TWO_COLUMNS)])
def test_every_table_fits_keeps_its_numbers_and_can_be_referred_to(like_table14, suffix, layout):
    tables = sorted(like_table14.glob("exports/table-*.md"))
    names = [table.stem.removeprefix("table-") + suffix for table in tables]
    assert len(names) >= 9
    body = "".join(
        (like_table14 / f"exports/table-{name}.tex").read_text()
        + rf"See-\ref{{tab:table14-{name}}}. \clearpage "
        for name in names
    )
    text = compiled(body, layout, "" if suffix else r"\usepackage{longtable}")
    assert re.findall(r"See-(\d+)", text) == [str(n + 1) for n in range(len(names))]
    lines = (line for table in tables for line in table.read_text().splitlines())
    cells = " ".join(line for line in lines if line.startswith("|"))
    assert not Counter(re.findall(NUMBER, cells)) - Counter(re.findall(NUMBER, text))


def odd_sheet(chance, number):
    def word():
        return "".join(chance.choices("WMmwil_-0aeH%&", k=chance.choice([1, 4, 9, 14, 60])))

    def words(most):
        return " ".join(word() for _ in range(chance.randint(1, most)))

    def amount():
        return Amount(
            chance.uniform(-1, 1) * 10 ** chance.randint(0, 7), 2, chance.choice([None, 9])
        )

    makers = [word] * chance.randint(0, 6) + [amount] * chance.randint(1, 12)
    makers += [lambda: words(12)] * chance.randint(0, 1)
    rows = [[make() for make in makers] for _ in range(chance.choice([0, 1, 5, 50]))]
    return Sheet(f"odd{number}", words(4), "virtual", [words(3) for _ in makers], rows, words(9))


@needs_latex
@pytest.mark.parametrize(
    ("form", "layout"), [(latex.PAGE, ONE_COLUMN), (latex.NARROW, TWO_COLUMNS)]
)
def test_any_table_fits(form, layout):
    chance = random.Random(1)
    tables = [latex.latex(odd_sheet(chance, number), form, "odd") for number in range(20)]
    assert "Table 20" in compiled("\\clearpage\n".join(tables), layout, r"\usepackage{longtable}")


def test_each_part_of_a_table_names_its_rows_however_long_the_names():
    names = ["Campus Wi-Fi (5 GHz, 2% loss), behind a very long name", "DSL"]
    rows = [[name, *[Amount(12345.6, 1)] * 9] for name in names]
    parts = parts_of(Sheet("s", "", "", ["link", *"abcdefghi"], rows), 30, 1)
    assert len(parts) > 1
    assert all(list(part.columns[0].entries) == names for part in parts)


@needs_latex
def test_the_narrow_figures_go_into_a_column_at_their_own_size(like_table14):
    files = [Path(shutil.copy(each, ".")) for each in like_table14.glob("exports/*-narrow.pdf")]
    assert len(files) == len(list(like_table14.glob("exports/*.svg"))) >= 5
    # The columns of IEEE's and ACM's papers are 252 and 241 pt wide.
    page = r"\usepackage{graphicx}\textwidth=492pt\textheight=626pt\oddsidemargin=-20pt"
    body = "".join(rf"\noindent\includegraphics{{{file}}}\par " for file in files)
    assert "Goodput (Mbit/s)" in compiled(body, TWO_COLUMNS, page)
    assert not [font for font in fonts_of("paper.pdf") if "Type 3" in font and "DejaVu" in font]


@needs_latex
@pytest.mark.parametrize("narrow", [False, True])
def test_a_figure_that_a_notebook_saves_has_no_type_3_font(narrow):
    results = labctl.load(ROOT / "results/example")
    trial = results.trial(1)
    capture = trial.captures["client1"]
    figures = [each.plot(narrow=narrow) for each in (results, trial, capture)]
    for figure in figures:
        figure.savefig("saved.pdf")
        assert {font.split()[2] for font in fonts_of("saved.pdf")} == {"TrueType"}
        assert figure.get_figwidth() == (3.3 if narrow else 9)


@pytest.mark.parametrize("run", ["like_table14", "example"])
def test_all_text_of_a_narrow_figure_lies_within_it(request, run):
    folder = ROOT / "results/example" if run == "example" else request.getfixturevalue(run)
    for name, figure in labctl.load(folder).figures(narrow=True).items():
        figure.savefig(io.BytesIO(), format="png", dpi=figure.dpi)
        whole = figure.get_tightbbox().transformed(figure.dpi_scale_trans)
        assert figure.bbox.padded(1).fully_contains(*whole.min), name
        assert figure.bbox.padded(1).fully_contains(*whole.max), name
        assert min(text.get_size() for text in figure.findobj(Text) if text.get_text()) > 6.5
