"""labctl.run, and what its results offer."""

import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from support import EXAMPLE, SMALL, rows, write

import labctl
from labctl import InputError
from labctl.runner.pool import Pool

RIVALS = {
    "title": "a: b # {{ c }}",
    "duration": "2s",
    "interval": "0.25s",
    "path": {"rate": "10Mbit", "rtt": "$rtt"},
    "flows": [
        {"from": "a", "to": "server", "algorithm": "reno", "window": "8K"},
        {"from": "b", "to": "server", "algorithm": "cubic"},
    ],
    "matrix": {"rtt": ["10ms", "20ms"]},
}


@pytest.fixture(scope="module")
def rivals(tmp_path_factory, lab_kernel):
    out = tmp_path_factory.mktemp("api") / "out"
    return labctl.run(RIVALS, out, set={"repeat": np.int64(2)}, seed=np.int64(1))


@pytest.mark.lab
def test_a_mapping_runs_as_its_file_does_by_the_command(rivals, cli):
    assert (rivals.title, (rivals.path / "report.html").exists()) == (RIVALS["title"], True)
    assert cli("run", rivals.path / "experiment.yaml", "--out", "again").exit_code == 0
    assert labctl.load("again").trials.equals(rivals.trials)
    assert labctl.load(rivals.path).flows.equals(rivals.flows)


@pytest.mark.lab
def test_the_tables_hold_what_was_asked_for(rivals):
    first, second = rows(rivals.path / "flows.csv")[:2]
    assert (first["window_bytes"], second["window_bytes"]) == ("8192", "")
    assert float(first["share"]) + float(second["share"]) == pytest.approx(1)
    asked = rivals.trials.loc[0, ["duration_s", "path_rate_bps", "path_rtt_s", "path_queue"]]
    assert asked.tolist() == [2, 10**7, 0.01, "drop-tail"]


@pytest.mark.lab
def test_a_flows_column_is_summarised_by_flow(rivals):
    summary = rivals.summary("share")
    assert summary[["rtt", "flow", "n"]].to_numpy().tolist() == [
        [rtt, flow, 2] for rtt in (0.01, 0.02) for flow in (0, 1)
    ]
    by_hand = rivals.flows.merge(rivals.trials, on="trial").groupby(["rtt", "flow"]).share.mean()
    assert summary["mean"].tolist() == pytest.approx(by_hand.tolist())
    assert summary.gain[3] == pytest.approx(summary["mean"][3] / summary["mean"][1] - 1)
    assert rivals.summary("share", flow=1)["mean"].tolist() == summary["mean"][1::2].tolist()
    each = rivals.summary(flow="each").groupby("rtt")["mean"].sum()
    assert each.tolist() == pytest.approx(rivals.summary()["mean"].tolist(), rel=1e-3)
    bars = rivals.plot("share", flow="each").axes[0].patches
    assert sorted(bar.get_height() for bar in bars) == pytest.approx(sorted(100 * by_hand))


@pytest.mark.lab
def test_every_column_of_numbers_serves_summary_and_plot(rivals):
    valued = (
        table.select_dtypes("number").dropna(axis=1) for table in (rivals.trials, rivals.flows)
    )
    names = {name for table in valued for name in table}
    for name in names - {"trial", "repetition", "seed", "flow", "group", "rtt"}:
        assert rivals.summary(name).n.max() == 2, name
        assert rivals.plot(name).axes, name


def test_a_measure_or_a_flow_that_is_not_there_is_named():
    results = labctl.load(EXAMPLE)
    with pytest.raises(InputError, match=r"'status' is no measure; choose .*share"):
        results.summary("status")
    with pytest.raises(InputError, match="there is no flow 3"):
        results.plot("goodput_bps", flow=3)
    with pytest.raises(InputError, match="no valid trial has a value of 'share'"):
        results.plot("share")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"experiment": "absent"}, "no experiment file is called 'absent'"),
        ({"experiment": None}, "experiment: give a name, a path or a mapping"),
        ({"experiment": RIVALS | {"duration": "soon"}}, "^experiment: duration: "),
        ({"experiment": RIVALS | {"title": object()}}, "labctl cannot read a object"),
        ({"set": ["duration=1s"]}, "set: give a mapping"),
        ({"set": {"matrix.rtt": range(10**12)}}, "more than the limit"),
        ({"set": {"path.speed": 1}}, "path.speed: unknown key"),
        ({"seed": -1}, "seed: give a whole number"),
        ({"jobs": 0}, "jobs: give a whole number"),
        ({"resume": True, "out": None}, "needs the run's folder"),
        ({"out": EXAMPLE}, "results are never overwritten"),
    ],
)
def test_bad_input_raises_and_touches_nothing(arguments, message):
    with pytest.raises(InputError, match=message):
        labctl.run(**{"experiment": RIVALS, "out": "out", **arguments})
    assert list(Path().iterdir()) == []


@pytest.mark.lab
def test_an_invalid_trial_is_a_result_and_one_cell_can_be_drawn():
    results = labctl.run(write(SMALL), set={"flows.0.window": "64M"})
    assert (results.trials.status[0], set(results.faults.check)) == ("invalid", {"window"})
    waived = labctl.run(write(SMALL), set={"flows.0.window": "64M", "waive": "window"})
    assert waived.faults.waived.all()
    (bar,) = waived.plot("retransmissions").axes[0].patches
    assert bar.get_height() == waived.trials.retransmissions[0]


@pytest.mark.lab
def test_an_interrupt_keeps_what_was_done_and_says_how_to_go_on(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    arguments = {"experiment": write(SMALL + "repeat: 2"), "out": "out", "jobs": 1}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="resume=True"):
        patch.setattr(Pool, "_announce", interrupt)
        labctl.run(**arguments)
    assert len(rows("out/trials.csv")) == 1
    assert len(labctl.run(**arguments, resume=True).trials) == 2


@pytest.mark.lab
def test_a_script_without_a_main_guard_runs_once():
    script = write(f"import labctl\nprint('begun')\nlabctl.run({RIVALS!r})", "script.py")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, len(list(Path("results").iterdir()))) == ("begun\n", 1)


@pytest.mark.lab
def test_a_notebook_runs_looks_changes_and_runs_again():
    cells = [
        f"import labctl\nresults = labctl.run({RIVALS!r}, 'out')",
        "other = {'matrix.rtt': ['10ms', '40ms']}",
        f"more = labctl.run({RIVALS!r}, 'out', set=other, resume=True)",
        "len(results.trials), len(more.trials)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    first, *_, last = NotebookClient(notebook).execute().cells
    (bar,) = (output for output in first.outputs if output.output_type == "display_data")
    assert bar.data["text/html"] == '<progress value="1.000"></progress> 2 of 2 trials'
    assert last.outputs[0].data["text/plain"] == "(2, 3)"
