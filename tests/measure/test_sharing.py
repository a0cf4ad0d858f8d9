"""Only flows that compete for a bottleneck have shares and fairness."""

import math
from pathlib import Path

import pytest
from support import plan_of, rows, sets, write

import labctl
from labctl.measure.series import Series
from labctl.measure.sharing import divide, groups_of

SEPARATE_PATHS = """\
duration: 20s
warmup: 5s
paths:
  near: {rate: 20Mbit, rtt: 10ms}
  far: {rate: 20Mbit, rtt: 80ms}
flows:
  - {from: client1, to: server, algorithm: cubic, via: near}
  - {from: client2, to: server, algorithm: cubic, via: far}
"""
# Flow 0 has a path to itself, or shares it with flow 1; the windows fix the shares.
MIXED = """\
duration: 4s
warmup: 1s
matrix: {second: [a, b]}
paths:
  a: {rate: 20Mbit, rtt: 10ms, buffer: 1MB}
  b: {rate: 10Mbit, rtt: 10ms, buffer: 1MB}
flows:
  - {from: client1, to: server, via: a, window: 100K}
  - {from: client1, to: server, via: $second, window: 100K}
  - {from: client2, to: server, via: b, window: 100K, streams: 3}
  - {from: client2, to: server, via: b, window: 100K}
"""


def grouped(times, *overrides):
    """`times` has each flow's start and end."""
    flows = "".join(f"  - {{from: c{index}, to: server}}\n" for index in range(len(times)))
    text = f"duration: 9s\npath: {{rate: 20Mbit, rtt: 10ms}}\nflows:\n{flows}"
    (cell,) = plan_of(text, *overrides).cells
    starts, ends = zip(*times, strict=True)
    table = {"flow": range(len(times)), "start_s": starts, "end_s": ends, "goodput_bps": ends}
    series = {index: Series(index, table) for index in range(len(times))}
    return [list(group) for group in groups_of(cell.setup, series)]


def run(cli, text, *overrides):
    ran = cli("run", write(text), *sets(*overrides), "-i", "virtual", "--seed", 1, "--out", "r")
    assert ran.exit_code == 0, ran.output
    return labctl.load("r")


def test_flows_compete_only_while_both_are_active():
    assert grouped([(0, 2), (2, 4)]) == []
    assert grouped([(0, 2), (5, 9), (1, 3), (6, 9), (4, 5)]) == [[0, 2], [1, 3]]


def test_senders_whose_own_links_cannot_fill_the_path_do_not_compete():
    both = [(0, 9), (0, 9)]
    assert grouped(both, "path.access=10Mbit") == []
    assert grouped(both, "path.access=11Mbit") == [[0, 1]]
    assert grouped(both, "path.access=10Mbit", "flows.1.from=c0") == [[0, 1]]
    assert grouped(both, "path.access=10Mbit", "events=[{at: 1s, rate: 5Mbit}]") == [[0, 1]]


@pytest.mark.lab
def test_flows_on_separate_paths_share_nothing(cli):
    results = run(cli, SEPARATE_PATHS)
    assert results.flows[["share", "fairness"]].isna().all(axis=None)
    assert results.trials[["fairness", "asymmetry", "convergence_s"]].isna().all(axis=None)
    said = "".join(results.findings())
    assert "The flows never compete for a bottleneck" in said
    assert "evenly" not in said
    assert not list(Path("r/exports").glob("*fairness*"))
    compared = cli("compare", "r", "r", "--metric", "fairness")
    assert (compared.exit_code, "share a bottleneck" in compared.stdout) == (1, True)


@pytest.mark.lab
def test_each_shared_path_has_its_own_shares(cli):
    results = run(cli, MIXED)
    expected = [0.5, 0.5, 0.75, 0.25, math.nan, 0.2, 0.6, 0.2]
    assert list(results.flows.share) == pytest.approx(expected, abs=0.05, nan_ok=True)
    assert list(results.trials.fairness) == list(results.flows.query("flow == 2").fairness)
    assert "among flows 1, 2 and 3 on path b" in "".join(results.findings())
    bars = [label.get_text() for label in results.plot("shares").axes[0].get_yticklabels()]
    assert len(bars) == 3
    assert rows("r/exports/table-shares.csv")[4]["Share (%)"] == ""


@pytest.mark.parametrize(("together_s", "shares"), [(0.2, {}), (0.9, {0: 0.5, 1: 0.5})])
def test_a_small_part_of_an_interval_gives_no_shares(together_s, shares):
    intervals = {"flow": [0, 1], "start_s": [0, 0], "end_s": [together_s, 1], "goodput_bps": [8, 8]}
    assert divide({n: Series(n, intervals) for n in (0, 1)}, warmup_s=0)[1] == shares
