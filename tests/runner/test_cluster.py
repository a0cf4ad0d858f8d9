"""--scheduler, on a real Dask scheduler and workers on loopback, each with a cache of its own."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import killed
import pytest
from made_programs import write_program
from support import ROOT, SMALL, eventually, rows, sets, write

import labctl

distributed = pytest.importorskip("distributed")
LOSSY = sets("path.loss=2%", "repeat=8", "capture=first")


class Cluster:
    def __init__(self, folder, processes):
        self.folder, self.processes = folder, processes
        announced = folder / "scheduler.json"
        self.scheduler = self.start(
            *("distributed.cli.dask_scheduler", "--port", 0, "--scheduler-file", announced)
        )
        eventually(lambda: announced.exists() and announced.read_text().endswith("}"))
        self.address = json.loads(announced.read_text())["address"]

    def start(self, *words, **variables):
        on_loopback = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        command = [sys.executable, "-m", *map(str, words), *on_loopback]
        return self.spawn(command, cwd=self.folder, env=os.environ | variables)

    def spawn(self, command, **options):
        process = self.processes.enter_context(subprocess.Popen(command, **options))
        self.processes.callback(process.kill)
        return process

    def worker(self, name, **variables):
        home = self.folder / name
        words = ("--no-nanny", "--nthreads", 1, "--name", name, "--local-directory", home)
        variables["LABCTL_CACHE"] = str(home / "cache")
        worker = self.start("distributed.cli.dask_worker", self.address, *words, **variables)
        with distributed.Client(self.address) as client:
            eventually(lambda: name in str(client.scheduler_info()["workers"]))
        return worker

    def run(self, *words):
        command = [sys.executable, "-m", "labctl", "run", write(SMALL), *words, "--out", "out"]
        return self.spawn(
            [*command, "--scheduler", self.address], stderr=subprocess.PIPE, text=True
        )

    def guests(self, name):
        return killed.processes_in(self.folder / name)


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as processes:
        yield Cluster(tmp_path, processes)


def workers_of_trials():
    outcomes = Path().glob("out/trials/0*/outcome.json")
    return {json.loads(path.read_text())["worker"] for path in outcomes}


@pytest.mark.lab
def test_a_search_and_an_evaluation_run_on_the_workers(cli, cluster):
    cluster.worker("one"), cluster.worker("other")
    grid = write(SMALL.replace("20ms", "$rtt") + "matrix: {rtt: [10ms, 20ms, 40ms]}")
    checks = "[{scenario: crowd, expect: loss_share < 20%}]"
    write(f"mine: {{checks: {checks}}}", "experiments/evaluation/criteria.yaml")
    commands = {
        "search": (grid, "--minimize", "rtt_p50_s", "--budget", 5),
        "evaluate": ("vegas", "--set", "repeat=1", "--set", "duration=7s", "--seed", os.getpid()),
    }
    for name, words in commands.items():
        result = cli(name, *words, "--scheduler", cluster.address, "--out", name)
        assert result.exit_code == 0, result.output
        outcomes = list(Path(name).glob("runs/*/trials/*/outcome.json"))
        assert len(outcomes) >= 4 and all(json.loads(p.read_text())["worker"] for p in outcomes)


@pytest.mark.lab
def test_the_numbers_equal_local_ones_although_a_worker_is_killed(cli, cluster):
    doomed, _ = cluster.worker("doomed"), cluster.worker("spared")
    run = cluster.run(*LOSSY, "--seed", "5")
    eventually(lambda: len(workers_of_trials()) == 2, seconds=400)
    eventually(lambda: len(cluster.guests("doomed")) > 5, seconds=240)
    doomed.kill()
    said = run.communicate(timeout=400)[1]
    assert (run.returncode, cluster.guests("doomed")) == (0, []), said

    local = cli("run", write(SMALL), *LOSSY, "--seed", 5, "--jobs", 1, "--out", "local")
    assert local.exit_code == 0
    assert rows("out/trials.csv") == rows("local/trials.csv")
    shutil.rmtree("out/.cache")
    assert labctl.load("out").intervals.equals(labctl.load("local").intervals)
    there, here = (
        {(p.relative_to(out), p.stat().st_mode) for p in Path(out, "trials").rglob("*")}
        for out in ("out", "local")
    )
    assert there == here
    assert Path("out/trials/000001/hosts/client/derived/capture.json").exists()
    assert len(workers_of_trials()) == 2


@pytest.mark.lab
def test_a_late_worker_gets_the_kernel_and_its_guest_ends_with_the_controller(cluster):
    run = cluster.run(*sets("duration=12h"))  # left alone, its guest would go on for minutes
    eventually(lambda: list(Path().glob("out/trials/.*.partial")), seconds=240)
    cluster.worker("late")
    eventually(lambda: len(cluster.guests("late")) > 5, seconds=240)
    run.kill()
    assert "has no workers; waiting" in run.communicate()[1]
    eventually(lambda: not cluster.guests("late"))

    run = cluster.run(*sets("duration=12h"), "--resume")
    eventually(lambda: len(cluster.guests("late")) > 5, seconds=240)
    cluster.scheduler.kill()
    said = run.communicate(timeout=90)[1]
    assert (run.returncode, "lost the scheduler" in said, "Traceback" in said) == (1, True, False)


def test_unfit_workers_are_named_before_anything_is_made(cli, cluster, tmp_path):
    for name, file, line in (
        ("newer", "errors.py", "# changed"),
        ("bare", "../sitecustomize.py", "import shutil; shutil.which = lambda *a, **k: None"),
    ):
        package = shutil.copytree(ROOT / "labctl", tmp_path / name / "labctl", symlinks=True)
        with (package / file).open("a") as source:
            source.write(f"{line}\n")
        cluster.worker(name, PYTHONPATH=str(package.parent))
    result = cli("run", write(SMALL), "--scheduler", cluster.address, "--out", "out")
    assert (result.exit_code, Path("out").exists()) == (2, False)
    assert result.stderr.count("worker tcp://127.0.0.1:") == 2
    assert f"its labctl is {labctl.__version__} (" in result.stderr
    assert "apt-get install" in result.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--scheduler", "x", "-i", "dell-netem"], "they run one at a time"),
        (["--scheduler", " "], "no Dask scheduler answers"),
        (["--scheduler", "pigeon://x"], "no Dask scheduler answers"),
        (["--scheduler", " ", *sets("duration=10h", "capture=all")], "limit of 4 GB"),
    ],
)
def test_refusals(cli, words, cause):
    result = cli("run", write(SMALL), *words, "--out", "out")
    assert (result.exit_code, cause in result.stderr, Path("out").exists()) == (2, True, False)


@pytest.mark.lab
def test_a_worker_is_sent_the_lab_folders_plug_ins(cli, cluster):
    shutil.copytree(ROOT / "examples/labctl_plugins", "labctl_plugins")
    Path("elsewhere").mkdir()
    cluster.folder = Path("elsewhere").resolve()
    cluster.worker("one")
    words = ("--set", "flows.0.tool=socat", "--seed", 1)
    assert cli("run", write(SMALL), *words, "--out", "here").exit_code == 0
    there = cli("run", write(SMALL), *words, "--out", "there", "--scheduler", cluster.address)
    assert there.exit_code == 0, there.output
    assert rows("there/trials.csv") == rows("here/trials.csv")
    assert float(rows("there/trials.csv")[0]["ramp_s"]) > 0


@pytest.mark.lab
def test_a_worker_is_sent_a_program_with_its_folder(cli, cluster):
    write("socat -u OPEN:/dev/zero TCP:$1", "programs/mine/send")
    write_program("mine", "./send {host}:{port}")
    Path("elsewhere").mkdir()
    cluster.folder = Path("elsewhere").resolve()
    cluster.worker("one")
    words = ("--set", "flows.0.tool=mine", "--set", "repeat=1", "--scheduler", cluster.address)
    there = cli("run", write(SMALL), *words, "--out", "there")
    assert there.exit_code == 0, there.output
    assert float(rows("there/trials.csv")[0]["goodput_bps"]) > 17e6


def test_a_worker_says_that_it_lacks_an_installed_plug_in(cluster):
    write("PARTS = []", "site/theirs.py")
    write("Name: theirs\nVersion: 1\n", "site/theirs-1.dist-info/METADATA")
    write("[labctl.plugins]\ntheirs = theirs\n", "site/theirs-1.dist-info/entry_points.txt")
    cluster.worker("one")
    search = os.pathsep.join(["site", str(ROOT)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", search)
        run = cluster.run()
    assert "it lacks the plug-in theirs; install that" in run.communicate(timeout=120)[1]
    assert (run.returncode, Path("out").exists()) == (2, False)
