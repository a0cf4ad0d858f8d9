"""The plug-ins in examples/, used as their page says."""

import json
import shutil
from pathlib import Path

import pytest
from support import ROOT, rows

import labctl
from labctl.parts import registry

EXAMPLES = ROOT / "examples"
FILES = sorted((EXAMPLES / "labctl_plugins").glob("*.py"))


@pytest.fixture(scope="module")
def lab_folder(tmp_path_factory, lab_kernel):
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("examples") / "lab")
    cut = {"events": [{"at": "1s", "loss": "100%"}, {"at": "3s", "loss": "0%"}]}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        labctl.run("socat.yaml", out="out", seed=1)
        labctl.run("socat.yaml", out="cut", seed=1, set=cut | {"matrix.rtt": ["10ms"]})
    registry.look_again()
    return folder


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_each_is_short_and_stands_whole_in_the_manual(file):
    assert len(file.read_text().splitlines()) < 60
    assert file.read_text() in (ROOT / "docs/extending.md").read_text()


@pytest.mark.lab
def test_socat_carries_what_iperf_does_with_the_algorithm_and_window_asked_for(lab_folder):
    results = labctl.load(lab_folder / "out")
    assert set(results.trials.status) == {"ok"}, results.trials.reason.tolist()
    rates = results.trials.pivot(index="rtt", columns="tool", values="goodput_bps")
    assert rates.socat[0.01] == pytest.approx(20e6 * 1448 / 1538, rel=0.02)
    assert rates.socat.tolist() == pytest.approx(rates.iperf2.tolist(), rel=0.03)
    flows = results.flows.query("tool == 'socat'")
    assert (set(flows.kernel_algorithm), set(flows.send_buffer_bytes)) == ({"reno"}, {409_600})


@pytest.mark.lab
def test_the_metric_is_in_the_tables_the_summary_and_the_page(lab_folder):
    results = labctl.load(lab_folder / "out")
    for trial, own in results.intervals.groupby("trial"):
        reached = own[own.goodput_bps >= 0.9 * own.goodput_bps.median()]
        assert results.trials.ramp_s[trial - 1] == pytest.approx(reached.end_s.iloc[0])
    near, far = results.summary("ramp_s").query("tool == 'socat'")["mean"]
    # Slow start needs four round trips to double 10 packets up to the long path's 130.
    assert near < 4 * 0.08 < far
    assert all(row["ramp_s"] for row in rows(lab_folder / "out/flows.csv"))
    assert (lab_folder / "out/exports/figure-metric-ramp_s.svg").exists()


@pytest.mark.lab
def test_the_check_finds_an_outage(lab_folder):
    results = labctl.load(lab_folder / "cut")
    assert set(results.trials.status) == {"invalid"}
    assert results.faults.check.tolist() == ["stall", "stall"]
    assert results.trials.reason[0].startswith("stall: flow 0 stood still from 1.")


@pytest.mark.lab
@pytest.mark.parametrize("name", ["out", "cut"])
def test_a_run_opens_the_same_without_its_plug_ins(lab_folder, monkeypatch, name):
    without = labctl.load(lab_folder / name)
    monkeypatch.chdir(lab_folder)
    with_them = labctl.load(name)
    for table in ("trials", "flows", "intervals", "faults"):
        assert getattr(without, table).equals(getattr(with_them, table))


@pytest.mark.lab
def test_an_edited_metric_is_worked_out_anew_and_says_so(lab_folder):
    shutil.copytree(EXAMPLES / "labctl_plugins", "labctl_plugins")
    metric = Path("labctl_plugins/ramp_metric.py")
    before = labctl.load(lab_folder / "out").trials
    metric.write_text(metric.read_text().replace("0.9 *", "0 *"))
    after = labctl.load(lab_folder / "out").trials
    assert after.ramp_s.max() < 0.11 < before.ramp_s.max()
    assert set(after.notes) == {"the metric ramp_s has been edited since this trial ran"}


@pytest.mark.lab
def test_what_plug_ins_gave_is_sealed_with_the_trial(lab_folder):
    copy = shutil.copytree(lab_folder / "cut", Path("copy"))
    file = copy / "trials/000001/plugins.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"check stall": {"value": []}}))
    assert "plugins.json has changed" in labctl.load(copy).trials.reason[0]
