"""The benchmarks start, their experiments plan, and the manual names them all."""

import re
import runpy
import sys

import pytest
from support import ROOT

from labctl.search.bench import Bench
from labctl.search.goal import Goal
from labctl.search.inquiry import Options
from labctl.search.space import Space
from labctl.spec.experiment import load_experiment
from labctl.spec.inventory import load_inventory

BENCHMARKS = ROOT / "benchmarks"
SCRIPTS = sorted(BENCHMARKS.glob("[!_]*.py"))
EXPERIMENTS = sorted(path for path in BENCHMARKS.rglob("*.yaml") if path.parent.name != "kernels")
SEARCHED = [path for path in EXPERIMENTS if path.name.startswith("search-")]
# These find their recipes in ./kernels, so the manual runs them in that folder.
FOLDERS = {"ticks.yaml": BENCHMARKS / "ticks", "search-fault.yaml": ROOT / "tests/planted"}


def name_of(path):
    return path.name


@pytest.fixture
def exit_of(monkeypatch):
    """Runs a script in this process, which saves importing labctl for each."""

    def exit_of(script, *words):
        monkeypatch.syspath_prepend(BENCHMARKS)
        monkeypatch.setattr(sys, "argv", [str(script), *words])
        with pytest.raises(SystemExit) as stopped:
            runpy.run_path(str(script), run_name="__main__")
        return stopped.value.code

    return exit_of


@pytest.mark.parametrize("script", SCRIPTS, ids=name_of)
def test_a_script_answers_help(script, exit_of, capsys):
    assert exit_of(script, "--help") == 0
    assert capsys.readouterr().out.startswith(f"usage: {script.name} ")


@pytest.mark.parametrize(
    ("script", "words", "packages"),
    [
        ("captures.py", ["capture.pcap"], "tcptrace wireshark-common"),
        ("ns3.py", [], "g++ libns3-dev libgsl-dev"),
    ],
)
def test_a_missing_program_names_its_package(script, words, packages, exit_of, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("os.sched_setaffinity", lambda *_: None)  # or later tests get one core
    assert exit_of(BENCHMARKS / script, *words).endswith(f"apt-get install {packages}")


@pytest.mark.parametrize("experiment", sorted({*EXPERIMENTS} - {*SEARCHED}), ids=name_of)
def test_an_experiment_plans(experiment, cli, tmp_path, monkeypatch):
    if experiment.name == "releases.yaml":  # a plan needs the sources to be there, but no more
        for series in ("6.1", "6.12", "7.3"):
            (tmp_path / f"linux-source-{series}.tar.xz").touch()
        monkeypatch.setenv("LABCTL_SOURCES", str(tmp_path))
    monkeypatch.chdir(FOLDERS.get(experiment.name, tmp_path))
    result = cli("run", experiment, "--dry-run")
    assert result.exit_code == 0, result.output
    assert re.search(r"\d trials?\b", result.output)


@pytest.mark.parametrize("experiment", SEARCHED, ids=name_of)
def test_an_experiment_for_search_plans(experiment, tmp_path, monkeypatch):
    """As `search` plans it: with every value of each axis, and without the impossible cells."""
    monkeypatch.chdir(FOLDERS.get(experiment.name, tmp_path))
    bench, goal = Bench(load_inventory("virtual"), Options()), Goal.parse("goodput_bps", None, [])
    space = Space(load_experiment(str(experiment)), goal, bench.plan)
    cells = space.checked().cells
    for axis in space.grid.axes:
        assert {cell.labels[axis.name] for cell in cells} == set(axis.labels)


@pytest.mark.parametrize("file", SCRIPTS + EXPERIMENTS, ids=name_of)
def test_the_manual_names_it(file):
    manual = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    assert re.search(rf"benchmarks/(\w+/)?{re.escape(file.name)}", manual)
