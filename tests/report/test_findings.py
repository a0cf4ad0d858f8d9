"""What labctl concludes from runs whose truth is known."""

import dataclasses
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLE, rows
from synthetic import SECONDS, edit_setup, make_run, spoil

import labctl
from labctl.report.tables import flow_sheets
from labctl.results.study import Study

ALGORITHMS = {"algorithm": ["hstcp", "reno", "scalable"]}
RATES = {"reno": 300, "hstcp": 360, "scalable": 450}


def said(run):
    return "\n".join(labctl.load(run).findings())


def test_a_win_is_told_with_its_size_and_a_saturated_link_is_no_win(tmp_path):
    def mbits(algorithm, rtt):
        return [RATES[algorithm] if rtt == "30ms" else 600 + RATES[algorithm] / 1000]

    text = said(make_run(tmp_path / "r", ALGORITHMS | {"rtt": ["0ms", "30ms"]}, mbits, noise=1e-6))
    assert "The fastest algorithm at rtt 30ms is scalable, 25.0% ahead of hstcp." in text
    assert "makes no practical difference at rtt 0ms" in text
    assert "scalable is 50.0% faster at rtt 30ms" in text
    assert "450.0 against 300.0 Mbit/s (+50.0%; 95% interval +50.0% to +50.0%)" in text
    assert "faster at rtt 0ms" not in text


def test_a_peak_in_the_middle_of_another_axis_is_told(tmp_path):
    axes = {"algorithm": ["reno", "bic"], "tune": ["a", "b", "c"]}
    run = make_run(
        tmp_path / "r", axes, lambda algorithm, tune: [450 if tune == "b" else 250], 2, 0
    )
    assert "Against tune a, tune b is 80.0% faster in both settings." in said(run)


def test_extra_repetitions_do_not_hide_a_cell_that_never_ran(tmp_path):
    def mbits(algorithm):
        return None if algorithm == "scalable" else [RATES[algorithm]]

    run = make_run(tmp_path / "r", ALGORITHMS, mbits, planned_trials=6, repeats=[[2, 9, 0.02]])
    assert "Unfinished: 4 of 6" in said(run)
    assert "fastest" not in said(run)


@pytest.mark.parametrize(
    ("most", "precision", "unfinished"), [(9, 0.001, True), (3, 0.001, False), (9, 0.2, False)]
)
def test_a_run_stopped_short_of_its_precision_is_unfinished(cli, most, precision, unfinished):
    record = {"planned_trials": 6, "repeats": [[2, most, precision]]}
    run = make_run(Path("r"), ALGORITHMS, lambda algorithm: [RATES[algorithm]], **record)
    reported = cli("report", run)
    assert reported.exit_code == unfinished
    for text in (said(run), reported.stdout):
        assert ("Unfinished: 3 cells need more trials" in text) == unfinished
    assert cli("compare", run, run, "--threshold", "5%").exit_code == unfinished


def test_noise_is_no_win(tmp_path):
    text = said(make_run(tmp_path / "r", ALGORITHMS, lambda algorithm: [300], noise=0.1))
    assert "No algorithm is clearly the fastest" in text
    assert "faster" not in text
    assert "% slower" not in text


def test_one_trial_a_cell_allows_no_conclusion(tmp_path):
    run = make_run(tmp_path / "r", ALGORITHMS, lambda algorithm: [RATES[algorithm]], repeat=1)
    assert "allows no conclusion" in said(run)
    assert "fastest" not in said(run)
    summary = labctl.load(run).summary()
    assert list(summary.verdict) == ["too few trials", "baseline", "too few trials"]
    assert summary.low.isna().all()


def test_nothing_wins_while_a_rival_has_no_valid_trial(tmp_path):
    run = make_run(tmp_path / "r", ALGORITHMS, lambda algorithm: [RATES[algorithm]], repeat=2)
    for number in (3, 6):
        spoil(run, number, "failed")
    assert "fastest" not in said(run)
    assert "No valid trial remains in 1 cell" in said(run)
    for number in (3, 6):
        shutil.rmtree(run / f"trials/{number:06}")
    assert "fastest" not in said(run)
    assert "Unfinished: 4 of 6" in said(run)


def test_the_others_are_still_ranked_if_the_baseline_failed(tmp_path):
    run = make_run(tmp_path / "r", ALGORITHMS, lambda algorithm: [RATES[algorithm]], 2, 1e-6)
    for number in (2, 5):
        spoil(run, number, "failed")
    text = said(run)
    assert "The baseline, reno, has no valid trial." in text
    assert "Of the others, the fastest algorithm is scalable, 25.0% ahead of hstcp." in text


def test_bad_trials_are_counted_but_not_averaged_unless_waived(tmp_path):
    run = make_run(tmp_path / "r", {}, lambda: [300], repeat=4, noise=0.1)
    rates = labctl.load(run).trials.goodput_bps
    spoil(run, 1, "failed")
    spoil(run, 2, "invalid")
    (cell,) = labctl.load(run).summary().itertuples()
    assert (cell.n, cell.left_out, cell.mean) == (2, 2, rates[2:].mean())
    assert cell.deviation == pytest.approx(rates[2:].std())
    assert "2 of 4 trials (1 failed and 1 invalid)" in said(run)
    edit_setup(run, waive=["timing"])
    assert labctl.load(run).summary().n[0] == 3
    assert "Waived checks: timing. Counted in the means despite failing one: 1 trial." in said(run)


def test_the_summary_csv_has_n_and_what_was_left_out(cli):
    axes = {"n": ["1", "2"], "rtt": ["0ms", "30ms"]}

    def mbits(n, rtt):
        return None if (n, rtt) == ("2", "30ms") else [300]

    run = make_run(Path("r"), axes, mbits, rows=["n"], columns=["rtt"])
    spoil(run, 2, "failed")
    spoil(run, 5, "invalid")
    cli("report", run)
    first, second = rows(run / "exports/table-summary.csv")
    assert list(first)[:8] == [
        *("n", "GBytes, rtt 0ms", "GBytes, rtt 30ms"),
        *("Mbit/s, rtt 0ms", "Mbit/s, rtt 0ms: 95% half-width"),
        *("Mbit/s, rtt 30ms", "Mbit/s, rtt 30ms: 95% half-width", "testbed"),
    ]
    counts = [f"{name}, rtt {rtt}" for rtt in axes["rtt"] for name in ("n", "Left out")]
    assert [first[name] for name in counts] == ["3", "0", "1", "2"]
    assert [second[name] for name in counts] == ["3", "0", "0", "0"]
    which = first["Left out: which and why, rtt 30ms"]
    assert re.fullmatch("trial 2 failed: go failed.*; trial 5 invalid: timing.*", which)


def test_the_baseline_is_the_one_asked_for(tmp_path):
    asked = {"baseline": {"algorithm": "hstcp"}}
    run = make_run(tmp_path / "r", ALGORITHMS, lambda algorithm: [RATES[algorithm]], 2, 0, **asked)
    assert list(labctl.load(run).summary().gain) == pytest.approx(
        [math.nan, -1 / 6, 0.25], nan_ok=True
    )


def test_a_sweep_says_where_it_levels_off(tmp_path):
    rates = {"64K": 17, "256K": 70, "1M": 280, "4M": 590, "16M": 600}
    run = make_run(tmp_path / "r", {"window": list(rates)}, lambda window: [rates[window]], 2, 1e-4)
    assert "within 5% of the best window's is 4M." in said(run)
    assert labctl.load(run).plot().axes[0].get_xscale() == "log"


def test_shares_fairness_and_asymmetry(tmp_path):
    results = labctl.load(make_run(tmp_path / "r", {}, lambda: [300, 100], repeat=2, noise=0))
    trial = results.trials.iloc[0]
    assert (trial.fairness, trial.asymmetry) == pytest.approx((0.8, 0.5))
    assert list(results.flows.share) == pytest.approx([0.75, 0.25] * 2)
    assert math.isnan(trial.convergence_s)
    assert "flow 0 (reno) takes 75.0 ± 0.0% of the goodput" in "".join(results.findings())


def test_rivals_are_ranked_by_their_total_and_their_shares_come_first(tmp_path):
    rates = {"bic": [300, 100], "htcp": [250, 250]}
    axes = {"kind": list(rates), "size": ["1MB", "10MB", "1GB"]}
    run = make_run(
        tmp_path / "r",
        axes,
        lambda kind, size: rates[kind],
        1,
        0,
        lambda kind, size: [kind, "reno"],
    )
    results = labctl.load(run)
    found = results._opening().details
    assert "highest for kind bic, 75.0%, and lowest for kind htcp, 50.0%" in found[0]
    assert [list(map(str, row)) for row in flow_sheets.rivals(Study(results)).rows] == [
        ["1", "htcp", "500.0", "250.0", "50.0"],
        ["2", "bic", "400.0", "300.0", "75.0"],
    ]
    assert results.plot("share").axes[0].lines[0].get_ydata() == pytest.approx([75] * 3)


def test_convergence_is_when_sharing_becomes_fair_for_good(tmp_path):
    flows = [[400] * 8 + [200] * 12, [0] * 8 + [200] * 12]
    trial = labctl.load(make_run(tmp_path / "r", {}, lambda: flows, 1, 0)).trials.iloc[0]
    # From 7 s, a 5 s window holds 1200 against 800; from 6 s, 1400 against 600, which is 0.86.
    assert trial.convergence_s == pytest.approx(7, abs=0.01)


def test_stability_leaves_out_the_warm_up(tmp_path):
    rates = [10] * 4 + [100, 300] * ((SECONDS - 4) // 2)
    run = make_run(tmp_path / "r", {}, lambda: [rates], 1, 0)
    for warmup_s in (0, 4):
        edit_setup(run, warmup_s=warmup_s)
        expected = np.std(rates[warmup_s:], ddof=1) / np.mean(rates[warmup_s:])
        assert labctl.load(run).trials.stability[0] == pytest.approx(expected, rel=1e-3)


def test_shares_leave_out_the_warm_up(tmp_path):
    flows = [[400] * 4 + [100] * (SECONDS - 4), [10] * 4 + [300] * (SECONDS - 4)]
    run = make_run(tmp_path / "r", {}, lambda: flows, 1, 0)
    edit_setup(run, warmup_s=4)
    results = labctl.load(run)
    assert list(results.flows.share) == pytest.approx([0.25, 0.75], abs=0.001)
    assert results.trials.asymmetry[0] == pytest.approx(-0.5, abs=0.002)


def test_axes_may_have_the_names_of_measures(tmp_path):
    axes = {"n": ["1", "2"], "stability": ["high"]}
    results = labctl.load(make_run(tmp_path / "r", axes, lambda n, stability: [100], 2))
    assert list(results.summary().n_axis) == ["1", "2"]
    assert set(results.trials.stability) == {"high"}
    assert "stability" not in results.figures()


def test_several_runs_are_never_pooled(example):
    both = labctl.load(EXAMPLE, example.rename("moved"), "moved/")
    assert list(both.trials.run) == ["example"] * 6 + ["moved"] * 6
    assert list(both.summary().n) == [2] * 6
    assert len(both.intervals) == 2 * len(labctl.load(EXAMPLE).intervals)
    assert both.trial(2, run="moved").path.parts[-3] == "moved"
    with pytest.raises(labctl.InputError, match="say which run"):
        both.trial(2)


def test_runs_with_other_axes_load_together(tmp_path):
    both = labctl.load([EXAMPLE, make_run(tmp_path / "r", {"q": ["5"]}, lambda q: [100], 1)])
    assert list(both.summary().n) == [2, 2, 2, 1]
    assert both.plot().axes


def test_results_follow_their_dataframes():
    results = labctl.load(EXAMPLE)
    fewer = dataclasses.replace(results, trials=results.trials.query("repetition == 1"))
    assert list(fewer.summary().n) == [1, 1, 1]
    tables = (results.trials, results.flows, results.intervals)
    pd.testing.assert_frame_equal(labctl.Results(EXAMPLE, "", *tables).summary(), results.summary())


@pytest.mark.parametrize(
    ("ask", "cure"),
    [
        (lambda results: results.summary("speed"), "choose goodput_bps"),
        (lambda results: results.plot("pie"), "choose goodput"),
        (lambda results: results.trial(7), "no trial 7"),
        (lambda results: labctl.load([]), "at least one"),
    ],
)
def test_a_wrong_name_says_the_right_ones(ask, cure):
    with pytest.raises(labctl.InputError, match=cure):
        ask(labctl.load(EXAMPLE))
