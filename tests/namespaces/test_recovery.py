"""Hosts come back as they were, however a run ends."""

import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from support import ON_RIG, eventually, sets, write

import labctl
from labctl.remote.fleet import fleet
from labctl.remote.host import HostError
from labctl.remote.lease import Lease
from labctl.spec.inventory import load_inventory

pytestmark = pytest.mark.namespaces


@contextmanager
def in_mid_trial(rig, inventory, *overrides):
    command = [sys.executable, "-m", "labctl", "run", write(ON_RIG), *sets(*overrides)]
    command += ["-i", inventory, "--out", "background"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(lambda: list(rig.state.glob("hosts.d/client1/*/lease/trial/raw/*.late")))
            assert "mtu 4000" in rig.on("client1", "ip link show test0")
            yield process
        finally:
            process.kill()


def test_a_second_person_is_told_who_holds_the_hosts_and_ctrl_c_restores(run, rig, cli):
    with in_mid_trial(rig, rig.inventory, "duration=5min") as first:
        message = run(exit_code=2)
        assert f"(pid {first.pid})" in message
        assert "run experiment.yaml" in message
        assert cli("restore", "-i", rig.inventory).exit_code == 1
        assert "mtu 4000" in rig.on("client1", "ip link show test0")
        first.send_signal(signal.SIGINT)
        assert "Traceback" not in first.communicate(timeout=60)[1]
    assert (first.returncode, len(labctl.load("background").trials)) == (1, 0)


def test_restore_undoes_a_killed_run(rig, cli):
    with in_mid_trial(rig, rig.inventory, "duration=5min"):
        pass
    assert "run: labctl restore" in cli("doctor", "-i", rig.inventory).stdout
    result = cli("restore", "-i", rig.inventory)
    assert (result.exit_code, "client1: restored" in result.stdout) == (0, True)
    assert "client2: nothing to undo" in result.stdout


def test_a_run_that_is_ended_by_force_stops_and_says_why(rig, cli):
    with in_mid_trial(rig, rig.inventory, "duration=5min") as process:
        assert cli("restore", "--force", "-i", rig.inventory).exit_code == 0
        said = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert re.search(
        r"client1: this run's lease was ended by .*: restore; ", said.split("again")[-1]
    )
    assert len(labctl.load("background").trials) == 0


@contextmanager
def leased(inventory):
    """Yields client1, and the shell that renews its lease."""
    with fleet(load_inventory(str(inventory)), ["client1"]) as remotes:
        lease = Lease(remotes.values(), "test")
        with lease.held():
            yield remotes["client1"], lease.extension(remotes["client1"])


def test_a_lease_that_was_ended_by_force_is_not_taken_back(rig, cli, monkeypatch):
    monkeypatch.setattr("labctl.remote.lease._RENEWALS_PER_TERM", 1000)
    with leased(rig.inventory) as (remote, _):
        assert cli("restore", "--force", "-i", rig.inventory).exit_code == 0
        asked, ask = [], remote.ask
        monkeypatch.setattr(remote, "ask", lambda *a, **k: asked.append(a) or ask(*a, **k))
        eventually(lambda: len(asked) > 1)  # so one whole renewal has followed
        assert rig.leases() == []
        with pytest.raises(HostError, match="lease was ended by"):
            remote.ask("echo anything")


def test_only_a_reboot_excuses_a_lease_that_has_gone(rig, cli):
    with leased(rig.variant(labctl_lease="1h")) as (remote, renewal):
        # The rig's hosts cannot reboot, but a request can name another boot.
        after_a_reboot = f"{renewal}-earlier"
        remote.precondition = ":"
        remote.call("release")
        with pytest.raises(HostError, match="the lease ran out"):
            remote.ask(renewal)
        remote.ask(after_a_reboot)
        assert rig.leases() == ["client1"]
        assert cli("restore", "--force", "-i", rig.inventory).exit_code == 0
        with pytest.raises(HostError, match="lease was ended by"):
            remote.ask(after_a_reboot)


def test_hosts_restore_themselves_when_the_lease_runs_out(rig):
    began = int(time.time())
    with in_mid_trial(rig, rig.variant(labctl_lease="10min"), "duration=5min"):
        assert rig.leases() == ["client1", "emulator", "server"]
        records = list(rig.state.glob("hosts.d/*/*/lease/record"))
        # Each lease is to last for the trial and one term more.
        eventually(lambda: all(int(r.read_text().split()[1]) >= began + 900 for r in records))
    for record in records:
        token, expires, holder = record.read_text().split(" ", 2)
        assert int(expires) <= time.time() + 900 + 2  # the trial's lead, rounded up
        # As if that time had passed.
        write(f"{token} {began} {holder}", record.with_name("aged")).replace(record)
    eventually(lambda: not rig.leases())


def test_a_trial_survives_the_loss_of_every_connection(rig):
    with in_mid_trial(rig, rig.inventory, "duration=4s") as process:
        # The rig's ProxyCommands live in its own namespace `jump`.
        dropped = rig.on(
            "jump",
            "for pid in $(ip netns pids $(ip netns identify)); do "
            "if grep -qsx socat /proc/$pid/comm; then kill -KILL $pid; echo $pid; fi; done",
        )
        at_the_cut = re.findall(r"bytes_received:(\d+)", rig.on("server", "ss -ti src 198.18.0.3"))
        assert process.wait(timeout=120) == 0
    assert len(dropped.split()) == 3
    results = labctl.load("background")
    assert list(results.trials.status) == ["ok"]
    # The same attempt went on: it took every sample, and more data arrived.
    assert not (results.path / "attempts").exists()
    assert len(results.intervals) == 4
    assert results.trials.received_bytes[0] > sum(map(int, at_the_cut))


def test_a_link_that_drops_in_mid_trial_makes_it_invalid(rig):
    with in_mid_trial(rig, rig.inventory, "duration=4s") as process:
        rig.on("emulator", "ip link set to-server down; sleep 0.3; ip link set to-server up")
        assert process.wait(timeout=120) == 1
    assert labctl.load("background").trials.reason[0].startswith("link: server lost its link")


def test_until_stops_between_trials_and_resume_goes_on(run, rig):
    cells = ("matrix.t=[1s, 1h]", "duration=$t")
    assert "no further trial fits" in run(*cells, options=("--until", "1s"), exit_code=1)
    first = run("repeat=2", options=("--seed", 3))
    (first.path / "trials/000002").rename(first.path / "trials/.000002.partial")
    run("repeat=2", "duration=2s", options=["--resume"], exit_code=2)
    assert "another experiment" in run.result.stderr
    run("repeat=2", inventory=rig.variant(labctl_cpus="0"), options=["--resume"], exit_code=2)
    assert "another inventory" in run.result.stderr
    again = run("repeat=2", options=["--resume"])
    assert list(again.trials.seed) == list(first.trials.seed)
    assert again.trials.goodput_bps[0] == first.trials.goodput_bps[0]
