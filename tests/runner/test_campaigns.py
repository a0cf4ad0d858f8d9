"""Runs in the virtual lab that are killed, starved of disk, or fail in the set-up."""

import itertools
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import killed
import pytest
from support import eventually, rows, sets, write

import labctl
from labctl.testbed.virtual.guest import Guest

pytestmark = pytest.mark.lab

LOSSY = """\
duration: 1s
repeat: 2
path: {rate: 10Mbit, rtt: 10ms, loss: 2%}
flows: [{from: client, to: server}]
"""
RUN = ("run", "experiment.yaml", "--seed", "1", "--jobs", "1", "--out", "out", "--resume")


@pytest.fixture(autouse=True)
def experiment(own_folder):
    write(LOSSY)


@pytest.fixture(scope="module")
def calm(tmp_path_factory, lab_kernel):
    folder = tmp_path_factory.mktemp("calm")
    write(LOSSY, folder / "experiment.yaml")
    subprocess.run([sys.executable, "-m", "labctl", *RUN], cwd=folder, check=True)
    return rows(folder / "out/trials.csv")


def test_kills_and_an_extension_change_no_number(cli, calm, tmp_path):
    for repeat, *moment in (
        (1, r"rename .*run\.json", 1, 0),
        (1, r"\.partial/testbed/console", 1, 0.5),
        (1, r"out/trials\.csv', 'a", 1, 0),
        (2, r"rename .*experiment\.yaml", 1, 0),
    ):
        command = killed.command(*moment, *RUN, *sets(f"repeat={repeat}"))
        assert subprocess.call(command) == -signal.SIGKILL
        eventually(lambda: not killed.processes_in(tmp_path / "out"))
    first = Path("out/trials/000001/outcome.json").stat()
    result = cli(*RUN)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "Report: out/report.html")
    assert Path("out/report.html").exists()
    assert rows("out/trials.csv") == calm
    assert Path("out/trials/000001/outcome.json").stat().st_mtime_ns == first.st_mtime_ns
    assert "repeat: '2'" in Path("out/experiment.yaml").read_text()


@pytest.fixture
def small_disk(tmp_path):
    (tmp_path / "out").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "small", tmp_path / "out"]
    if subprocess.call(mount):
        pytest.skip("mounting a tmpfs needs root")
    yield
    subprocess.run(["umount", "--lazy", tmp_path / "out"], check=True)


@pytest.fixture
def in_mid_trial(monkeypatch):
    """Has something happen to the Nth guest, which waits for that before its sender's probe."""

    def arrange(nth, action):
        run, guests = Guest.run, itertools.count(1)

        def act(folder):
            eventually((folder / "waiting").exists, 120)
            try:
                action()
            finally:
                (folder / "waiting").unlink()

        def interrupted(guest, folder, *rest):
            if next(guests) != nth:
                return run(guest, folder, *rest)
            probe = folder / "hosts/client/probe.sh"
            # A loop that never sleeps holds the guest's clock, so no deadline passes there.
            wait = ": >/run/trial/waiting; while [ -e /run/trial/waiting ]; do :; done"
            write(f"{wait}\n{probe.read_text()}", probe)
            with ThreadPoolExecutor() as pool:
                acted = pool.submit(act, folder)
                failure = run(guest, folder, *rest)
            acted.result()
            return failure

        monkeypatch.setattr(Guest, "run", interrupted)

    return arrange


def test_a_disk_that_fills_in_mid_trial_costs_only_that_trial(cli, calm, small_disk, in_mid_trial):
    def fill():
        eventually(lambda: rows("out/trials.csv"))
        subprocess.call("cat /dev/zero >out/filler", shell=True)

    in_mid_trial(2, fill)
    result = cli(*RUN)
    assert (result.exit_code, "--resume --out out" in result.stderr) == (1, True)
    assert "filled up" in result.stderr or "No space left" in result.stderr
    assert list(labctl.load("out").trials.status) == ["ok"]
    Path("out/filler").unlink()
    assert cli(*RUN).exit_code == 0
    assert (rows("out/trials.csv"), Path("out/attempts").exists()) == (calm, False)


def test_a_guest_that_dies_is_tried_again_and_both_attempts_are_kept(
    cli, calm, tmp_path, in_mid_trial
):
    def kill_the_guest():
        os.killpg(os.getpgid(min(killed.processes_in(tmp_path / "out"))), signal.SIGKILL)

    in_mid_trial(1, kill_the_guest)
    result = cli(*RUN, *sets("repeat=1"))
    assert (result.exit_code, "will be tried again" in result.stderr) == (0, True)
    assert rows("out/trials.csv") == calm[:1]
    (attempt,) = Path("out/attempts").iterdir()
    assert "ended early" in (attempt / "outcome.json").read_text()


def test_a_set_up_that_always_fails_counts_once_and_resume_tries_again(cli):
    broken = [*RUN, *sets("repeat=1", "tuning.sysctl.net.ipv4.tcp_sack=many"), "--retries", 1]
    for attempts in (1, 3):
        assert cli(*broken).exit_code == 1
        assert [row["status"] for row in rows("out/trials.csv")] == ["failed"]
        assert len(list(Path().glob("out/attempts/000001-*/manifest.json"))) == attempts


def test_a_slow_or_invalid_trial_is_never_retried(cli):
    clamped = [*RUN, *sets("repeat=1", "flows.0.window=5M")]
    assert (cli(*clamped).exit_code, cli(*clamped).exit_code) == (1, 1)
    assert [row["status"] for row in rows("out/trials.csv")] == ["invalid"]
    assert not Path("out/attempts").exists()
