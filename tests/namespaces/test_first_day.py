"""From bare hosts to a table on the awkward rig, by following doctor's advice alone."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from real_time import BUSY_MACHINE, assert_delayed, assert_shaped
from support import ROOT, sets, write

import labctl
from labctl.cli.main import main
from labctl.spec.ansible import try_playbook

pytestmark = pytest.mark.namespaces

# What the hosts' shared kernel and two cores allow: its algorithms, its socket buffers, less speed.
SHORT_TABLE_14 = (
    "table14.yaml",
    *sets(
        "matrix={algorithm: [reno, cubic], rtt: [0ms, 30ms], streams: [2]}",
        *("duration=3s", "repeat=1", "path.rate=100Mbit"),
        *("flows.0.window=100K", "flows.1.window=100K"),
    ),
)
ENDS = ("client1", "client2", "server")


def labctl_on(rig, *words):
    return CliRunner().invoke(main, [*map(str, words), "-i", rig.inventory], catch_exceptions=False)


def faults(rig, *words):
    result = labctl_on(rig, "doctor", "--json", *words)
    report = json.loads(result.stdout)
    found = [each for each in report["findings"] if each["level"] == "fault"]
    assert (report["faults"], result.exit_code) == (len(found), bool(found))
    return found


def follow_advice(rig, found):
    for cure in dict.fromkeys(re.sub(".*run: ", "", fault["cure"]) for fault in found):
        if cure.startswith("raise the MTU of each switch port"):
            rig.on("switch", "ip link set to-emulator mtu 9000")
        else:
            program, *words = cure.split()
            result = labctl_on(rig, *words)
            assert (program, result.exit_code) == ("labctl", 0), result.output


def resets(rig):
    """The MTU with which each card has come up, each time."""
    return [re.findall(r"\d+", (rig.state / f"{host}.resets").read_text()) for host in ENDS]


@pytest.fixture(scope="module")
def history(awkward):
    """What doctor found each time, until it found nothing."""
    rounds = [faults(awkward)]
    while rounds[-1] and len(rounds) < 4:
        follow_advice(awkward, rounds[-1])
        rounds.append(faults(awkward, *SHORT_TABLE_14))
    return [[f"{fault['subject']}: {fault['found']}" for fault in found] for found in rounds]


def test_doctors_advice_ends_in_no_faults(history):
    bare, provisioned, mended = history
    assert "client1: lacks ethtool, iperf, iperf3, tar, tc, tcpdump" in bare
    assert "server: ens1f0 is down" in bare
    assert "emulator: lacks tar" in bare, "it is the builder too"
    assert provisioned == [
        f"{client}: a 9000-byte packet does not reach server" for client in ENDS[:2]
    ]
    assert mended == []


def test_the_table_has_no_failure_or_false_alarm_and_sets_the_mtu_once(history, awkward, is_idle):
    assert "qdisc mq 0:" in awkward.on("client1", "tc qdisc")
    before = awkward.settings()
    labctl_on(awkward, "doctor")  # waits for the links
    earlier = list(map(len, resets(awkward)))
    waived = [] if is_idle else sets(BUSY_MACHINE)
    result = labctl_on(awkward, "run", *SHORT_TABLE_14, *waived, "--out", "out")
    assert result.exit_code == 0, result.output
    results = labctl.load("out")
    trials = results.trials
    assert list(trials.status) == ["ok"] * 4
    assert not Path("out/attempts").exists()
    for trial in trials.itertuples():
        assert_shaped(results, 100e6, payload=8948, mtu=9000, trial=trial.trial)
        if trial.rtt:
            assert_delayed(results, 0.03, trial.trial)
    if is_idle:
        full = trials[trials.rtt == 0].goodput_bps
        assert list(full) == pytest.approx([100e6 * 8948 / 9038] * 2, rel=0.03)
    assert labctl_on(awkward, "doctor").stdout.endswith("No faults.\n")
    since = [mtus[count:] for mtus, count in zip(resets(awkward), earlier, strict=True)]
    assert since == [["9000", "1500"]] * 3
    assert (awkward.settings(), awkward.leases()) == (before, [])


def test_what_was_undone_by_hand_is_cured_too(history, awkward):
    awkward.on("client1", "ip route del 198.18.2.0/24")
    awkward.as_host(2, "rm /usr/bin/tar")
    found = faults(awkward)
    assert [fault["found"] for fault in found] == ["lacks tar", "no route"]
    follow_advice(awkward, found)
    assert faults(awkward) == []


def test_a_play_does_not_reach_the_same_address_in_another_lab(rig, awkward):
    Path("callback_plugins").symlink_to(ROOT / "playbooks/callback_plugins")
    task = "ansible.builtin.raw: readlink /proc/self/ns/net; false"
    play = write(f"[{{hosts: client1, gather_facts: false, tasks: [{{{task}}}]}}]", "play.yaml")
    for lab in (rig, awkward):
        reached = try_playbook(play.resolve(), lab.inventory, {}, lambda _: None).failures
        assert reached == {"client1": lab.on("client1", "readlink /proc/self/ns/net").strip()}
