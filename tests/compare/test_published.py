import re
from collections import defaultdict
from itertools import product
from operator import itemgetter
from statistics import fmean

import pytest
from made_runs import made_run
from support import EXAMPLE, ROOT, write

import labctl
from labctl.compare import against_published
from labctl.compare.meaning import meaning, span
from labctl.compare.published import find_published, read_published
from labctl.spec.experiment import load_experiment

SHIPPED = sorted((ROOT / "experiments/published").glob("*.yaml"))
PAPER = ROOT.parent / "shared/papers/sandia-2004-protocols.txt"
MINE = """\
source: My notebook
tables:
  - name: Page 3
    unit: Mbit/s
    cells:
      - {at: {algorithm: reno}, value: 400}
"""


def entries(name):
    published, _ = read_published(find_published(name))
    return [entry for table in published.tables for _, entry in table.entries()]


def compared(cells, text):
    run = made_run("run", cells, published=write(text, "figures/mine.yaml"))
    return against_published(labctl.load(run))


def test_table7s_means_come_out_of_tables_1_to_6():
    cells = entries("table7")
    assert [len(cell.runs) for cell in cells] == [10] * 6
    assert [fmean(cell.runs) for cell in cells] == pytest.approx([cell.value for cell in cells])
    assert [cell.value for cell in cells[3:]] == pytest.approx([619.3e6, 759.7e6, 908.6e6])


def test_table14_bears_out_what_the_report_says_of_its_figures_15_and_16():
    at = itemgetter("rtt", "streams", "algorithm")
    rates = {at(cell.at): cell.value for cell in entries("table14")}
    streams, algorithms = ("1", "2", "4", "8"), ("reno", "hstcp", "scalable")
    assert rates.keys() == set(product(("0ms", "30ms"), streams, algorithms))

    def leaders(rtt):
        return [max(algorithms, key=lambda name: rates[rtt, count, name]) for count in streams]

    assert leaders("0ms") == ["scalable", "scalable", "hstcp", "hstcp"]
    assert leaders("30ms") == ["scalable"] * 4
    for name in algorithms:
        rising = [rates["30ms", count, name] for count in streams]
        assert rising == sorted(rising)


# These two are extras, which check the copying of the figures where the report is at hand.
@pytest.mark.skipif(not PAPER.exists(), reason="needs the report's text")
def test_table7s_runs_are_the_reports():
    found = re.findall(r"^\d+\t0-60\t[\d.]+\t(\d+)$", PAPER.read_text(), re.M)[:60]
    ours = {(cell.at["algorithm"], cell.at["rtt"]): cell.runs for cell in entries("table7")}
    order = [(name, rtt) for name in ("reno", "hstcp", "scalable") for rtt in ("0ms", "30ms")]
    assert [run for key in order for run in ours[key]] == [int(text) * 1e6 for text in found]


@pytest.mark.skipif(not PAPER.exists(), reason="needs the report's text")
def test_table14_is_the_reports():
    rows = re.findall(r"TCP\t[\d.]+\t[\d.]+\t([\d.]+)\t([\d.]+)$", PAPER.read_text(), re.M)[3:]
    wanted = [float(row[column]) * 1e6 for column in (1, 0) for row in rows]
    assert [cell.value for cell in entries("table14")] == pytest.approx(wanted)


def test_a_run_from_before_the_key_finds_its_figures_by_file_name():
    comparison = against_published(labctl.load(EXAMPLE))
    (table,) = comparison.tables
    assert table.rows[0].difference.value == pytest.approx(646.1185 / 619.3 - 1, abs=1e-6)
    assert [cell.at["rtt"] for cell in table.missing] == ["0ms"] * 3
    differing = {each.key: (each.run, each.reference) for each in comparison.differences}
    assert differing.keys() == {"testbed", "kernel", "duration", "path.buffer", "path.loss"}
    assert differing["duration"] == ("20s", "60s")


def test_the_key_wins_over_the_file_name_and_own_files_over_shipped_ones():
    write(MINE, "experiments/published/table14.yaml")
    run = made_run("run", {"algorithm=reno": [500]}, experiment="table7.yaml", published="table14")
    (row,) = against_published(labctl.load(run)).rows
    assert (row.difference.value, row.verdict) == (0.25, "no spread given")


def test_cells_without_a_published_figure_do_not_fail_a_gate():
    comparison = compared({"algorithm=reno": [404], "algorithm=bbr": [900]}, MINE)
    assert (comparison.extra, comparison.failures(0.02)) == ([{"algorithm": "bbr"}], [])
    assert comparison.failures(0.005) == ["1 cell beyond the threshold"]


def test_a_row_across_an_axis_in_another_unit():
    text = MINE.replace("unit: Mbit/s", "unit: MB/s\n    across: {algorithm: [reno, hstcp]}")
    text = text.replace(
        "{at: {algorithm: reno}, value: 400}", "{at: {rtt: 30ms}, values: [50, 100]}"
    )
    rows = compared({"algorithm=hstcp": [400], "algorithm=reno": [400]}, text).rows
    assert [row.difference.value for row in rows] == [0, -0.5]


def test_a_range_is_averaged_over():
    text = MINE.replace("algorithm: reno", "window: {from: 2M, to: 16M}")
    cells = {"window=1M": [9, 9], "window=2M": [400, 420], "window=16M": [500, 520]}
    (row,) = compared(cells, text).rows
    assert (row.at, row.run.mean.value, row.run.n) == ({"window": "2M to 16M"}, 460e6, 2)


def test_a_part_of_a_range_is_shown_but_fails_a_gate():
    text = MINE.replace("algorithm: reno", "window: {from: 2M, to: 16M}")
    comparison = compared({"window=8M": [400], "window=16M": [400]}, text)
    assert comparison.rows[0].difference.value == 0
    assert comparison.failures(0.5) == ["1 cell missing or without a valid trial"]


def test_a_gain_is_compared_in_points():
    text = MINE.replace("unit: Mbit/s", "unit: '%'\n    gain_over: {algorithm: reno}")
    text = text.replace("{algorithm: reno}, value: 400", "{algorithm: hstcp}, value: 14")
    comparison = compared({"algorithm=reno": [500, 502], "algorithm=hstcp": [600, 602.4]}, text)
    (row,) = comparison.rows
    assert (row.run.mean.value, row.difference.value) == pytest.approx((0.2, 0.06))
    assert row.difference.low < 0.06 < row.difference.high
    assert not comparison.extra


def test_a_metric_that_the_run_lacks_fails_a_gate():
    comparison = compared({"algorithm=reno": [400]}, MINE.replace("unit: Mbit/s", "metric: luck"))
    assert "luck" in comparison.tables[0].missing[0].reason
    assert comparison.failures(0.9)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    unit: Mbit/s\n", "", "mine.yaml:3: tables.0: goodput_bps needs a 'unit'"),
        ("Mbit/s", "MB", "such as Mbit/s"),
        ("400", "400 Mbit/s", "mine.yaml:6: tables.0.cells.0.value: write one number"),
        ("400", "'1,400'", "decimal point"),
        ("400", "400,5", "mine.yaml:6: tables.0.cells.0: '400,5' may be one number or two"),
        ("value: 400", "runs: [811,6, 838,2]", "'811,6' may be one number or two"),
        ("value: 400", "runs: [999, 1,002.2]", "'1,002.2' may be"),
        ("value: 400", "runs: [1,002.2]", "'1,002.2' may be"),
        ("400", "nan", "one number"),
        ("400", "400, runs: [400, 4100]", "its runs average 2250, not 400"),
        (", value: 400", "", "give 'value'"),
        ("value: 400", "values: [400]", "'across' 0"),
        ("value:", "valeu:", "did you mean 'value'"),
        ("400}\n", "400}\n      - {at: {algorithm: Reno}, value: 1}\n", "mine.yaml:7: "),
        ("unit: Mbit/s", "unit: Mbit/s\n    gain_over: {algorithm: bbr}", "in percent"),
        ("source: My notebook\n", "", "'source' is missing"),
        ("tables:", "setup: {tuning: nobodys}\ntables:", "no tuning profile"),
    ],
)
def test_bad_files(cli, old, new, message):
    result = cli("compare", EXAMPLE, write(MINE.replace(old, new), "mine.yaml"))
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("runs", ["[1,20,300]", "[1, 20, 300]", "[1,20,\n          300]"])
def test_commas_between_numbers_need_no_spaces(runs):
    path = write(MINE.replace("value: 400", f"runs: {runs}"), "mine.yaml")
    assert read_published(path)[0].tables[0].cells[0].runs == [1, 20, 300]


def test_a_published_range_counts_from_its_nearest_end():
    text = MINE.replace("{algorithm: reno}, value: 400", "{}, between: [500, 400]")
    rows = compared({"n=1": [300], "n=2": [450], "n=3": [550]}, text).rows
    assert [row.difference.value for row in rows] == pytest.approx([-0.25, 0, 0.1])


def averages(name, table, axes):
    groups = defaultdict(list)
    for _, entry in read_published(find_published(name))[0].tables[table].entries():
        groups[tuple(entry.at[axis] for axis in axes)].append(entry.value)
    return [fmean(values) for values in groups.values()]


def test_slacs_own_averages_come_out_of_its_cells():
    """The slides' text runs each row's digits together, backwards; these show them split right."""

    def mbits(*values):
        return pytest.approx([value * 1e6 for value in values], abs=0.6e6)

    assert averages("slac-stacks", 0, ["rtt", "window"]) == mbits(253, 369, 384, 172, 381, 369)
    assert averages("slac-stacks", 0, ["stack"]) == mbits(427, 327, 319, 313, 312, 298, 295, 279)
    assert averages("slac-txqueuelen", 0, ["txqueuelen"]) == mbits(374, 368.71, 352.57)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_each_shipped_figure_has_a_cell_in_its_experiment(path):
    def fits(label, value):
        ends = span(value)
        return ends[0] <= meaning(label) <= ends[1] if ends else meaning(label) == meaning(value)

    if not (file := ROOT / "experiments" / path.name).exists():
        pytest.skip("no shipped experiment has this name")
    experiment = load_experiment(str(file))
    assert experiment.heading.published in (None, "", path.stem)
    cells = list(experiment.selection.choices())
    for entry in entries(path.stem):
        at = entry.at.items()
        assert any(all(fits(cell[axis].label, value) for axis, value in at) for cell in cells), at
