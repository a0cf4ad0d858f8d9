"""Means that have not settled are told from those that only swing."""

import re
import runpy
from pathlib import Path

import pytest
from support import ROOT, rows, sets, write
from synthetic import SECONDS, edit_flow, edit_setup, make_run, spoil

import labctl
from labctl.display.python_words import for_python

SERIES = runpy.run_path(str(ROOT / "benchmarks/drift.py"))
CLIMB = [100 + 10 * second for second in range(SECONDS)]
FALL = [500 - rate for rate in CLIMB]
START_UP = [20, 80, 160] + [300] * (SECONDS - 3)
TRANSIENT_SHARE = """\
duration: 60s
warmup: 10s
repeat: 3
matrix: {buffer: [16bdp]}
path: {rate: 50Mbit, rtt: 30ms, buffer: $buffer}
flows:
  - {from: client1, to: server, algorithm: bbr}
  - {from: client2, to: server, algorithm: cubic}
"""


def warnings(run):
    return [line for line in labctl.load(run).findings() if re.match("Not settled|Settled", line)]


def remarks(run):
    return list(labctl.load(run).summary().drift)


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("noise of 5%", 0.01),
        ("noise of 30%", 0.02),
        ("noise of 20%, correlated 0.5", 0.05),
        ("a sawtooth of 2 to 4 teeth", 0.01),
        ("a sawtooth of 4 to 40 teeth", 0.05),
        ("a sine of 2 to 10 waves", 0.01),
        ("one outage of 2 intervals", 0.1),
    ],
)
def test_swings_seldom_pass_for_drift(name, most):
    assert SERIES["warned"](SERIES["STEADY"][name], repeat=1, cells=300) <= most


@pytest.mark.parametrize("name", [name for name in SERIES["DRIFTING"] if "noise of 30" not in name])
def test_drift_that_stands_out_of_its_noise_is_found(name):
    assert SERIES["warned"](SERIES["DRIFTING"][name], repeat=1, cells=300) >= 0.85


def test_a_drifting_share_is_told_wherever_it_is_shown(cli):
    run = make_run(Path("r"), {}, lambda: [CLIMB, FALL], 2, 0)
    (warning,) = warnings(run)
    assert "share was still drifting" in warning
    assert "flow 0 (reno) went from 29.0% in the first half to 49.0% in the second" in warning
    assert "set={'duration': '80s', 'warmup': '40s'}" in warning
    reported = cli("report", run)
    assert (reported.exit_code, warning in for_python(reported.stdout)) == (0, True)
    assert "--set duration=80s --set warmup=40s" in reported.stdout
    assert "was still drifting" in (run / "report.html").read_text()
    assert "was still drifting" in labctl.load(run)._repr_html_()
    for name in ("summary", "shares", "fairness"):
        assert for_python(rows(run / f"exports/table-{name}.csv")[0]["Drift"]) == remarks(run)[0]
    assert remarks(run)[0].startswith("not settled: the share of flow 0")
    assert "39.0 ± 0.0\\~" in (run / "exports/table-shares.md").read_text()
    assert "~" not in (run / "exports/table-summary.md").read_text()  # the total is level
    assert "had not settled" in cli("compare", run, run, "--metric", "share:0").stdout
    assert "had not settled" not in cli("compare", run, run).stdout


def test_many_cells_get_one_warning(tmp_path):
    axes = {"kind": list("abcdef")}
    run = make_run(tmp_path / "r", axes, lambda kind: [200 if kind == "a" else CLIMB], 1)
    (warning,) = warnings(run)
    assert "goodput was still drifting at the end in 5 of 6 cells" in warning
    assert remarks(run)[0] == "none found"


def test_a_start_up_is_told_apart_and_the_advised_warm_up_covers_it(tmp_path):
    run = make_run(tmp_path / "r", {}, lambda: [START_UP], 1, 0)
    (warning,) = warnings(run)
    assert warning.startswith("Settled late: goodput")
    # The start-up costs 2.1 s of the full rate, which is under 2% of 120 s.
    assert "set={'duration': '120s', 'warmup': '4s'}" in warning
    edit_setup(run, warmup_s=4)
    assert warnings(run) == []
    assert "it is 300.0 Mbit/s without, and 268.0 with" in "".join(labctl.load(run).findings())


def test_a_slow_start_that_hardly_moves_the_mean_gets_no_warning(tmp_path):
    assert remarks(make_run(tmp_path / "r", {}, lambda: [[200] + [300] * 19])) == ["none found"]


def test_repetitions_must_agree_and_only_valid_ones_count(tmp_path):
    series = iter([200, CLIMB, 200, [200 - second / 10 for second in range(SECONDS)]])
    run = make_run(tmp_path / "r", {}, lambda: [next(series)], 3, 0)
    assert warnings(run) == []
    spoil(run, 2, "invalid")
    spoil(run, 3, "invalid")
    assert len(warnings(run)) == 1


def test_a_flow_that_joins_late_is_no_drift(tmp_path):
    run = make_run(tmp_path / "r", {}, lambda: [200, [0] * 8 + [200] * 12], 1, 0)
    assert len(warnings(run)) == 1
    edit_flow(run, 1, start_s=8)
    assert remarks(run) == ["none found"]


def test_too_few_intervals_are_not_judged(tmp_path):
    run = make_run(tmp_path / "r", {}, lambda: [CLIMB], 1)
    edit_setup(run, warmup_s=13)
    assert remarks(run) == ["not judged"]


@pytest.mark.lab
@pytest.mark.parametrize(
    "change", ["events=[{at: 5s, rate: 5Mbit}]", "flows.0.size=10MB"], ids=["event", "size"]
)
def test_a_trial_that_changes_on_purpose_is_not_judged(cli, change):
    text = "duration: 12s\npath: {rate: 10Mbit, rtt: 10ms}\nflows: [{from: a, to: b}]"
    ran = cli("run", write(text), *sets(change), "-i", "virtual", "--seed", 1, "--out", "r")
    assert ran.exit_code == 0, ran.output
    assert remarks("r") == ["not judged"]


@pytest.mark.lab
def test_bbr_has_not_settled_against_cubic_in_a_deep_buffer(cli):
    ran = cli("run", write(TRANSIENT_SHARE), "-i", "virtual", "--seed", 1, "--out", "r")
    assert ran.exit_code == 0, ran.output
    (warning,) = warnings("r")
    assert re.match(r"Not settled: share .* share of bbr .*'250s'.*'120s'", warning)
    assert warning in for_python(ran.stdout)
    assert warning in for_python(cli("report", "r").stdout)
