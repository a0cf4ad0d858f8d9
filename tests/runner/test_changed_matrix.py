"""Resuming a run whose matrix has gained or lost values."""

import json
import shutil
from pathlib import Path

import pytest
from support import SMALL, rows, write

import labctl
from labctl import InputError

pytestmark = pytest.mark.lab

TEXT = SMALL.replace("20ms", "$rtt").replace("2s", "1s").replace("server}", "server, window: $w}")
TEXT += "seed: 1\nmatrix: {rtt: [10ms, 30ms], w: {small: 32K}}\n"


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("labctl.report.review.write_review_of", lambda run: None)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matrix")
    return labctl.run(write(TEXT, folder / "e.yaml"), folder / "out").path


@pytest.fixture
def resume(first):
    shutil.copytree(first, "out")
    return lambda changes: labctl.run(write(TEXT), "out", set=changes, resume=True)


def by_cell(results):
    return results.trials.set_index(["rtt", "repetition"]).goodput_bps.sort_index()


def test_only_new_cells_run_and_give_what_a_new_run_would(resume):
    outcomes = {file: file.read_bytes() for file in Path("out").glob("trials/*/outcome.json")}
    wider = {"matrix.rtt": ["5ms", "10ms", "20ms", "30ms"]}
    results = resume(wider)
    assert {file: file.read_bytes() for file in outcomes} == outcomes
    assert by_cell(results).equals(by_cell(labctl.run(write(TEXT), "new", set=wider)))
    assert results.summary().rtt.tolist() == [0.005, 0.01, 0.02, 0.03]
    assert len(rows("out/trials.csv")) == len(resume(wider).trials) == 4


def test_a_lost_value_keeps_its_trials_gets_no_more_and_may_come_back(resume, cli):
    fewer = resume({"matrix.rtt": ["30ms", "40ms"], "repeat": 2})
    assert fewer.summary()[["rtt", "n"]].to_numpy().tolist() == [[0.01, 1], [0.03, 2], [0.04, 2]]
    assert not any("Unfinished" in line for line in fewer.findings())
    assert ["10ms" in Path(f"out/experiment{n}.yaml").read_text() for n in ("-1", "")] == [
        True,
        False,
    ]
    again = resume({"repeat": 2})
    assert (again.summary().n.tolist(), set(again.trials.status)) == ([2, 2, 2], {"ok"})
    assert cli("compare", "out", "out").stdout.count("0ms ") == 3


def test_a_damaged_trial_keeps_its_place_in_either_matrix(resume):
    trials = resume({"matrix.rtt": ["5ms", "30ms", "50ms"]}).trials
    for manifest in Path("out").glob("trials/*/manifest.json"):
        manifest.unlink()
    damaged = labctl.load("out").trials
    assert (damaged.rtt.tolist(), set(damaged.status)) == (trials.rtt.tolist(), {"failed"})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"matrix.rtt": ["50ms"], "duration": "2s"}, "another experiment"),
        ({"matrix.rtt": ["50ms"], "seed": 2}, "another seed"),
        ({"matrix.rtt": ["0.01s", "50ms"]}, "has this as '10ms'"),
        ({"matrix.w": {"small": "16K"}}, "another experiment"),
        ({"matrix.w": {"small": "16K", "large": "1M"}}, "has this as '32K'"),
        ({"matrix.n": [1, 2], "flows.0.streams": "$n"}, "'n' cannot come or go"),
        ({"matrix.rtt": ["10ms", "9s"]}, "its first packet takes"),
    ],
)
def test_anything_else_that_changes_with_it_is_refused(resume, changes, message):
    before = json.loads(Path("out/run.json").read_text())
    with pytest.raises(InputError, match=message):
        resume(changes)
    assert json.loads(Path("out/run.json").read_text()) == before
