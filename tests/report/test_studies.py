"""Every shipped study, cut down to one cell and a few seconds, gives a valid trial."""

import json

import pytest
from support import ROOT, rows, sets

from labctl.spec.document import read_table
from labctl.spec.matrix import read_axes

SANDIA = ["duration=1s"]
SLAC = ["duration=2s", "interval=500ms", "warmup=0s", "path.rate=100Mbit"]
PAIR = {"first": "scalable", "second": "reno", "window": "16M"}
STUDIES = {
    "sandia-drop": ({"algorithm": "scalable"}, ["duration=2s", "events.1.at=1.5s"]),
    "sandia-windows": (
        {"algorithm": "hstcp", "mtu": "9000", "rtt": "0ms", "window": "16M"},
        SANDIA,
    ),
    "sandia-sharing": (PAIR, SANDIA),
    "sandia-scalable": ({"pair": "a=2/25 b=1/2", "window": "2M"}, SANDIA),
    "sandia-txqueuelen": (
        {"algorithm": "reno", "small_queues": "false", "txqueuelen": "5"},
        SANDIA,
    ),
    "sandia-txqueuelen-sharing": ({**PAIR, "small_queues": "true", "txqueuelen": "250"}, SANDIA),
    "sandia-streams": ({"algorithm": "scalable", "streams": "16", "window": "1M"}, SANDIA),
    "slac-stacks": ({"stack": "reno-16", "rtt": "170ms", "window": "24M"}, SLAC),
    "slac-txqueuelen": ({"stack": "htcp", "txqueuelen": "10000"}, SLAC),
    "slac-udp": ({"stack": "bic", "period": "30s", "rtt": "10ms", "window": "256K"}, SLAC),
    "slac-fairness": ({"first": "fast", "second": "hstcp-lp", "window": "4M"}, SLAC),
    "cubic-bbr": ({"senders": "bbr+cubic", "network": "lossy"}, [*SANDIA, "warmup=0s"]),
}


def test_no_study_is_left_out():
    folder = ROOT / "experiments"
    shipped = {path.stem for paper in ("sandia", "slac") for path in folder.glob(f"{paper}-*.yaml")}
    assert shipped <= STUDIES.keys()


@pytest.mark.lab
@pytest.mark.parametrize("name", STUDIES)
def test_a_shortened_study_raises_no_alarm(cli, monkeypatch, name):
    # Drawing takes longer than the trial, and has tests of its own.
    monkeypatch.setattr("labctl.report.review.write_review_of", lambda run: None)
    cell, shorter = STUDIES[name]
    axes = read_axes(read_table(ROOT / "experiments" / f"{name}.yaml")["matrix"])
    others = [{axis: [p.label for p in axes[axis] if p.label != cell[axis]]} for axis in axes]
    overrides = sets(*shorter, "repeat=1", f"exclude={json.dumps(others)}")
    result = cli("run", name, *overrides, "--seed", 1, "--out", "out")
    assert result.exit_code == 0, result.output
    assert [trial["status"] for trial in rows("out/trials.csv")] == ["ok"]
    assert all(float(flow["goodput_bps"]) > 0 for flow in rows("out/flows.csv"))
