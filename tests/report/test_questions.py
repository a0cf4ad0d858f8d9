"""Delay, completion times, harm and expectations, from real trials in the lab."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from lab_runs import measure
from support import EXAMPLE, rows, write
from synthetic import make_run

import labctl
from labctl.cli.main import main
from labctl.report.focus import Focus
from labctl.results.study import Study

BLOAT = """\
duration: 8s
warmup: 4s
repeat: 2
seed: 1
path: {rate: 5Mbit, rtt: 20ms, buffer: 50 packets, queue: $queue}
matrix: {queue: [drop-tail, fq_codel]}
flows: [{from: a, to: server, algorithm: cubic}]
expect: [goodput_bps > 4Mbit, rtt_p95_s < 60ms]
"""
RIVALS = """\
duration: 8s
warmup: 1s
path: {rate: 5Mbit, rtt: 20ms, buffer: 30 packets}
matrix:
  rival: {none: ~, bbr: {from: b, to: server, algorithm: bbr, stop: 6s}}
flows:
  - {from: a, to: server, algorithm: cubic, every: 100ms, size: 10kB}
  - $rival
"""
FULL_QUEUE_S = 50 * 1538 * 8 / 5e6


@pytest.fixture(scope="module")
def bloat(tmp_path_factory, lab_kernel):
    folder = tmp_path_factory.mktemp("bloat")
    words = ["run", write(BLOAT, folder / "bloat.yaml"), "-i", "virtual", "--out", folder / "out"]
    said = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    return labctl.load(folder / "out"), said


@pytest.fixture(scope="module")
def rivals(tmp_path_factory, lab_kernel):
    folder = tmp_path_factory.mktemp("rivals")
    return measure(write(RIVALS, folder / "rivals.yaml"), out=folder / "out")


def asking(run, **questions):
    """A copy of a run, as if its experiment had these."""
    copy = shutil.copytree(run, "asked", dirs_exist_ok=True)
    record = json.loads((run / "run.json").read_text())
    write(json.dumps(record | questions), f"{copy}/run.json")
    return labctl.load(copy)


@pytest.mark.lab
def test_the_delay_is_that_of_the_queue(bloat):
    results, _ = bloat
    full = results.trials.query("queue == 'drop-tail'").iloc[0]
    assert full.rtt_p99_s == pytest.approx(0.020 + FULL_QUEUE_S, rel=0.05)
    waiting_s = full.queue_mean_packets / 50 * FULL_QUEUE_S
    assert full.rtt_p50_s == pytest.approx(0.020 + waiting_s, rel=0.1)
    assert full.steady_goodput_bps == pytest.approx(5e6 * 1448 / 1538, rel=0.03)
    assert full.queue_drops == pytest.approx(full.retransmissions, abs=2)
    stored = pd.read_csv(results.path / "queue.csv").query(f"trial == {full.trial}")
    assert stored.dropped_packets.max() == full.queue_drops > 0
    assert stored.queued_packets.max() == results.queue.queued_packets.max() == 50


@pytest.mark.lab
def test_a_miss_exits_1_with_the_value_and_leaves_the_trials_valid(bloat):
    results, said = bloat
    found_ms = results.summary("rtt_p95_s")["mean"][0] * 1e3
    miss = f"Missed: rtt_p95_s < 60ms at queue drop-tail: found {found_ms:.1f} ms."
    assert said.exit_code == 1
    assert miss in said.output
    assert miss.replace("<", "&lt;") in (results.path / "report.html").read_text()
    assert results.misses == [miss]
    assert results.expectations.met.tolist() == [True, True, False, True]
    assert set(results.trials.status) == {"ok"}


@pytest.mark.lab
def test_the_report_leads_with_what_changed_and_knows_that_less_delay_is_better(bloat):
    results, said = bloat
    assert "95th-percentile RTT (ms)" in said.output
    assert results.findings()[0].startswith("fq_codel gave the lowest 95th-percentile RTT")
    assert results.findings()[2].startswith("Against drop-tail, fq_codel is better: the 95th-")
    figures = list(results._charts())
    assert figures[0] == "rtt-p95"
    assert {"rtt-distribution", "delay-goodput", "queue"} < set(figures)
    assert "fq_codel is worse" in asking(results.path, measure="queue_drops").findings()[2]
    assert "RTT" not in asking(results.path, measure="goodput_bps").findings()[0]


@pytest.mark.lab
def test_completion_times_are_those_of_the_transfers_after_the_warm_up(rivals):
    alone = rivals.flows.iloc[0]
    counted = rivals.completions.query("trial == 1 and start_s >= 1")
    times = counted.completion_s.dropna()
    assert not counted.in_warmup.any()
    assert (alone.finished_transfers, alone.unfinished_transfers) == (
        len(times),
        len(counted) - len(times),
    )
    assert alone.completion_p50_s == pytest.approx(times.median(), rel=0.03)
    assert alone.completion_geomean_s == pytest.approx(np.exp(np.log(times).mean()), rel=0.03)


@pytest.mark.lab
def test_harm_is_against_the_cell_that_has_the_flow_alone(rivals):
    alone, beside, rival = (row for _, row in rivals.flows.iterrows())
    harm = 1 - alone.completion_geomean_s / beside.completion_geomean_s
    assert beside.harm_completion == pytest.approx(harm, abs=1e-5)
    assert beside.harm_rtt == pytest.approx(1 - alone.rtt_p50_s / beside.rtt_p50_s, abs=1e-5)
    assert harm > 0.1
    assert pd.isna([alone.harm_completion, beside.harm_goodput, rival.harm_rtt]).all()
    assert float(rows(rivals.path / "flows.csv")[1]["harm_completion"]) == beside.harm_completion
    assert f"harm to completion time is {harm:.3f}, for cubic short flows" in str(rivals.findings())


@pytest.mark.lab
def test_short_flows_have_a_share_but_make_nothing_unfair(rivals):
    _, beside, rival = (row for _, row in rivals.flows.iterrows())
    assert beside.share + rival.share == pytest.approx(1)
    assert rival.steady_goodput_bps == pytest.approx(rival.share * 5e6 * 1448 / 1538, rel=0.05)
    assert rivals.trials.fairness.isna().all()
    assert rival.bbr_min_rtt_s == pytest.approx(0.022, abs=0.003)
    assert [t.get_text() for t in rivals.plot("shares").legends[0].texts] == [
        "cubic short flows",
        "bbr",
    ]
    for name in ("sender", "completion-distribution"):
        assert rivals.plot(name).axes[0].lines


@pytest.mark.lab
def test_compare_takes_published_harm(rivals, cli):
    table = "{name: H, metric: harm_completion, flow: 0, cells: [{at: {rival: bbr}, value: 0.5}]}"
    said = cli("compare", rivals.path, write(f"source: A\ntables: [{table}]", "a.yaml"), "--json")
    difference = json.loads(said.output)["tables"][0]["mean_absolute_difference"]
    assert difference == pytest.approx(abs(rivals.flows.harm_completion[1] - 0.5))


def test_what_has_no_value_never_passes(example):
    (example / "trials/000001/hosts/server/raw/sockets.csv").unlink()
    (example / "trials/000002").rename(example / "lost")
    misses = asking(example, expect=["goodput_bps > 1Mbit", "completion_p95_s < 9s"]).misses
    told = "\n".join(misses)
    assert "goodput_bps > 1Mbit: the run is unfinished" in told
    assert "no trial has a value; it needs short flows" in told


def test_a_cell_without_a_valid_trial_misses(tmp_path):
    run = make_run(tmp_path / "run", {"a": ["x", "y"]}, lambda a: [100], repeat=1)
    (run / "trials/000002/hosts/server/raw/sockets.csv").unlink()
    assert asking(run, expect=["goodput_bps > 1Mbit"]).misses == [
        "Missed: goodput_bps > 1Mbit at a y: no trial is valid."
    ]


def test_older_trials_get_percentiles_from_their_intervals():
    results = labctl.load(EXAMPLE)
    rtts_s = results.intervals.query("trial == 1").rtt_s
    assert results.flows.rtt_p99_s[0] == pytest.approx(rtts_s.max())
    assert results.flows.steady_goodput_bps[0] == pytest.approx(results.flows.goodput_bps[0])


def test_a_plug_in_keeps_a_name_that_labctl_now_has_too():
    metric = "Metric('rtt_p95_s', 'Mine', of_flow=lambda trial, flow: 7.0)"
    write(f"from labctl.extend import *\nPARTS = [{metric}]", "labctl_plugins/mine.py")
    results = labctl.load(EXAMPLE)
    assert set(results.flows.rtt_p95_s) == {7.0}
    assert results.trials.rtt_p95_s.isna().all()
    assert results.trials.rtt_p50_s.notna().all()


def test_an_axis_keeps_a_name_that_labctl_now_has_too(tmp_path):
    run = make_run(tmp_path / "run", {"rtt_p95_s": ["x", "y"]}, lambda **_: [100], repeat=1)
    results = labctl.load(run)
    assert results.trials.rtt_p95_s.tolist() == ["x", "y"]
    assert results.flows.rtt_p95_s.notna().all()
    assert results.findings()


@pytest.mark.parametrize(
    ("idle_ms", "loaded_ms", "lead"),
    [
        ([20, 20], [229, 25], "rtt_p95_s"),
        ([1, 1], [12, 1.5], "rtt_p95_s"),
        ([0.1, 0.1], [2.5, 0.2], "goodput_bps"),
        ([10, 80], [20, 160], "goodput_bps"),  # only the path is longer
    ],
)
def test_delay_leads_only_where_the_load_changed_it_by_much(tmp_path, idle_ms, loaded_ms, lead):
    axes = {"a": ["x", "y"]}
    results = labctl.load(make_run(tmp_path / "r", axes, lambda a: [100], 1, experiment="mine"))
    results.flows["idle_rtt_s"] = np.array(idle_ms) / 1e3
    results.flows["rtt_p95_s"] = results.trials["rtt_p95_s"] = np.array(loaded_ms) / 1e3
    assert Focus.of(Study(results)).measure.column == lead
    repeated = asking(results.path, experiment="table14.yaml")
    repeated.flows["idle_rtt_s"] = results.flows.idle_rtt_s
    repeated.flows["rtt_p95_s"] = repeated.trials["rtt_p95_s"] = results.flows.rtt_p95_s
    assert Focus.of(Study(repeated)).is_goodput
