"""Runs that labctl 19a7ccb stored, and the tables that its `load` gave for them."""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT

import labctl

RUNS = ["virtual", "two-paths", "faulty", "unfinished", "ssh", "imported"]
# That release gave these even for flows on separate paths, which share nothing.
SHARING = ["share", "fairness", "asymmetry", "convergence_s"]


@pytest.fixture(autouse=True)
def stored(own_folder):
    with tarfile.open(ROOT / "tests/stored/format-1.tar.xz") as archive:
        archive.extractall()


def without_iperf3s_cookie(then):
    """That release counted the 37 bytes that open iperf3's stream in trial 3 as data."""
    goodput_bps = {1749391: 1749095}
    if "mean" in then:
        then["mean"] = then["mean"].replace(goodput_bps)
        then.loc[2, "gain"] = 1749095 / 1841764 - 1
        return
    (row,) = then.index[then.trial == 3]
    then.loc[row, "received_bytes"] -= 37
    if "end_s" in then:
        then.loc[row, "goodput_bps"] -= 37 * 8 / then.end_s[row]
    else:
        then["goodput_bps"] = then.goodput_bps.replace(goodput_bps)


def as_then(table, run, name):
    """Tables have gained columns since, and trials notes on what that release did not record."""
    then = pd.read_json(f"tables/{run}-{name}.json", orient="table").astype(object).fillna("")
    now = table[then.columns].astype(object).fillna("")
    if name == "trials":  # a cause may have gained a cure
        assert all(map(str.startswith, now.reason, then.reason))
        assert (now.reason == "").tolist() == (then.reason == "").tolist()
    corrected = then.columns.intersection(SHARING if run == "two-paths" else [])
    assert (now[corrected] == "").all(axis=None)
    if run == "faulty":
        without_iperf3s_cookie(then)
    same = then.columns.difference(["notes", "reason", *corrected])
    pd.testing.assert_frame_equal(now[same], then[same], check_dtype=False, rtol=1e-9)


@pytest.mark.parametrize("run", RUNS)
def test_each_gives_the_same_tables(run):
    results = labctl.load(run)
    for name in ("trials", "flows", "intervals"):
        as_then(getattr(results, name), run, name)
    as_then(results.summary(), run, "summary")


@pytest.mark.parametrize("run", ["virtual", "two-paths", "ssh"])
def test_captures_open_and_the_report_is_made(cli, run):
    assert labctl.load(run).trial(1).captures
    assert cli("report", run).exit_code == 0
    assert json.loads(Path(run, "run.json").read_text())["format"] == 1


@pytest.mark.lab
@pytest.mark.parametrize("more", [[], ["--set", "matrix.rtt=[2ms, 10ms, 20ms]"]])
def test_the_unfinished_run_resumes_and_its_trials_stay_as_they_are(cli, more):
    before = labctl.load("unfinished").trials
    resumed = cli("run", "unfinished.yaml", "--resume", "--out", "unfinished", *more)
    assert resumed.exit_code == 0, resumed.output
    results = labctl.load("unfinished")
    assert results.summary().n.tolist() == [2] * (3 if more else 2)
    old = results.trials[results.trials.trial.isin(before.trial)].reset_index(drop=True)
    assert old.equals(before)
    assert json.loads(Path("unfinished/run.json").read_text())["format"] == 2
