"""What a notebook shows of a run, and opening one in JupyterLab."""

import io
import json
import pickle
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pandas as pd
import pytest
from report.notebooks import execute
from support import ROOT, eventually
from synthetic import make_run, spoil

import labctl

SHIPPED = ROOT / "results/example"


@pytest.fixture(scope="module")
def results():
    return labctl.load(SHIPPED)


def test_the_tutorial_runs():
    assert sum("image/png" in data for data in execute(ROOT / "notebooks/tutorial.ipynb")) >= 4


def test_the_example_draws_outstanding_data_without_its_captures(results):
    assert not list(SHIPPED.rglob("*.pcap"))
    assert set(results.trials.status) == {"ok"}
    lines = {line.get_label(): line for line in results.plot("outstanding").axes[0].lines}
    assert lines["Bandwidth-delay product"].get_ydata()[0] == 1e9 / 8 * 0.03 / 1e6
    # By Little's law, the data that is outstanding on average is the rate times the round trip.
    trial = results.trials.iloc[0]
    expected_mb = trial.goodput_bps / 8 * trial.loaded_rtt_s / 1e6
    assert lines["Weighted average"].get_ydata()[-1] == pytest.approx(expected_mb, rel=0.1)


def test_every_figure_of_the_page_is_there_in_plot(cli, results):
    cli("report", copy := shutil.copytree(SHIPPED, Path("copy")))
    on_page = re.findall('<figure id="figure-([^"]+)"', (copy / "report.html").read_text())
    assert {"goodput", "published", "outstanding-1"} < set(on_page) == set(results.figures())
    assert all(results.plot(name).axes for name in on_page)


def test_one_series_of_a_trial(results):
    trial = results.trial(1)
    for name in ("cwnd", "cwnd_bytes"):
        (panel,) = trial.plot(name).axes
        assert panel.lines[0].get_ydata() * 1e6 == pytest.approx(
            trial.intervals.cwnd_bytes.tolist()
        )
    assert "capture point" in trial.plot("rtt").axes[0].get_ylabel()
    assert "under load" in results.trial(9).plot("rtt").axes[0].get_ylabel().replace("\n", " ")
    with pytest.raises(labctl.InputError, match="no plot 'window'; choose series, goodput, cwnd"):
        trial.plot("window")


def test_a_summary_shows_units_and_fits_a_screen(results):
    summary = results.summary()
    mean = f"{summary['mean'][0] / 1e6:.1f} ± {(summary.high - summary['mean'])[0] / 1e6:.1f}"
    for shown in (repr(summary), summary._repr_html_()):
        assert "(Mbit/s)" in shown
        assert mean in shown
    assert max(map(len, repr(summary).splitlines())) < 80
    assert results.summary("goodput_bps:0").equals(results.summary(flow=0))
    assert "(ms)" in repr(results.summary("rtt_p95_s"))


def test_a_summary_is_a_dataframe_and_never_shows_what_it_no_longer_holds(results):
    summary = results.summary()
    assert type(summary[["mean"]]) is type(summary.query("n > 0")) is pd.DataFrame
    assert pickle.loads(pickle.dumps(summary)).equals(summary)
    assert pd.read_csv(io.StringIO(summary.to_csv()))["mean"][0] == pytest.approx(
        summary["mean"][0]
    )
    summary["mean"] = 12345
    for shown in (repr(summary[["mean"]]), summary._repr_html_()):
        assert "12345" in shown
        assert "(Mbit/s)" not in shown


def test_the_notebook_shows_a_valid_trial(cli):
    run = make_run(Path("r"), {}, lambda: [100], repeat=2)
    spoil(run, 1, "invalid")
    cli("report", run)
    last = json.loads((run / "review.ipynb").read_text())["cells"][-1]
    shown = []
    exec("".join(last["source"]), {"results": labctl.load(run), "display": shown.append})
    assert [figure.get_suptitle() for figure in shown] == ["Trial 2 (ok)"]


def test_one_command_opens_a_run_in_jupyterlab(example, tmp_path, monkeypatch):
    (example / "review.ipynb").unlink()
    for name in ("RUNTIME", "CONFIG", "DATA"):
        monkeypatch.setenv(f"JUPYTER_{name}_DIR", str(tmp_path / name))
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command = [sys.executable, "-m", "labctl", "notebook", example, *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: list(tmp_path.glob("RUNTIME/jpserver-file-to-run-*.html")), 300)
            facts = json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_text())
            address = f"{facts['url']}api/contents/review.ipynb?token={facts['token']}"
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            served = json.load(direct.open(address, timeout=300))
            first_page = next(tmp_path.glob("RUNTIME/jpserver-file-to-run-*.html")).read_text()
        finally:
            server.terminate()
    assert "lab/tree/review.ipynb" in first_page
    assert 'labctl.load(".")' in served["content"]["cells"][1]["source"]


def test_without_jupyterlab_it_says_how_to_install_it(cli, example, monkeypatch):
    monkeypatch.setattr("labctl.cli.notebook.find_spec", lambda name: None)
    refused = cli("notebook", example)
    assert (refused.exit_code, "pip install 'jupyterlab>=4'" in refused.stderr) == (2, True)
    assert cli("notebook", "nowhere").exit_code == 2
