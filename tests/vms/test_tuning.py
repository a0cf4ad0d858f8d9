"""Tuning on a guest with a real driver, e1000e, and with systemd-networkd."""

import re

import pytest
from support import eventually, sets, write

import labctl
from labctl.remote.fleet import fleet, log_in
from labctl.spec.tuning import Tuning
from labctl.testbed.ssh.tuning import tuning_findings

pytestmark = pytest.mark.vms

PROFILE = """{pacing: 2Mbit, rings: {rx: 1024, tx: max}, coalescing: {rx_usecs: 100}, pause: false,
  governor: performance}"""
# Emulated guests are late and busy whenever this machine is.
EXPERIMENT = """\
duration: 10s
path: {rate: 10Mbit, rtt: 20ms, mtu: 1500}
flows:
  - {from: client1, to: server}
waive: [timing, rtt, cpu]
"""
SETTINGS = """ethtool -g test0; ethtool -c test0; ethtool -a test0 | grep -v negotiated
tc qdisc show dev test0; ip -d link show test0 | grep -o 'gso_max_segs [0-9]*'"""
FLAP = "ip link set test0 mtu 4000; sleep 8; ip link set test0 mtu 1500; sleep 8"


@pytest.fixture
def provision(cli, rig):
    def provision(*options, limit="client1"):
        result = cli("provision", "-i", rig.path, "--limit", limit, *options)
        assert result.exit_code == 0, result.output
        return result.output

    return provision


@pytest.fixture
def run(cli, rig, on):
    def run(*overrides, exit_code=0):
        before = on("client1", SETTINGS)
        words = ("-i", rig.path, "--out", "out", *sets(*overrides))
        result = cli("run", write(EXPERIMENT), *words)
        assert result.exit_code == exit_code, result.output
        eventually(lambda: on("client1", "cat /sys/class/net/test0/carrier") == "1")
        assert on("client1", SETTINGS) == before
        return labctl.load("out")

    return run


def test_a_provisioned_address_outlasts_a_flap_under_networkd(provision, on):
    provision(limit="client1,client2,server")
    assert "unmanaged" in on("client1", "networkctl list test0")
    assert "configured" in on("client1", "networkctl list mgmt0")
    assert "198.18.0.1/24" in on("client1", f"{FLAP}; ip address show test0")


def test_what_the_card_cannot_do_is_found_beforehand(rig):
    asked = {"rings": {"rx": 8192}, "coalescing": {"tx_usecs": 5}, "governor": "performance"}
    with fleet(rig, ["client1"]) as remotes:
        log_in(remotes.values())
        found = list(tuning_findings(remotes["client1"], "test0", [Tuning(**asked)]))
    assert [each.stops_the_run for each in found] == [False, False, True], found
    assert "holds 4096 at most" in found[2].text


def test_a_trial_is_paced_and_records_its_cards(run):
    results = run(f"tuning={PROFILE}")
    print(results.trials.T, results.interfaces.T)
    assert results.trials.goodput_bps[0] == pytest.approx(2e6 * 1448 / 1514, rel=0.03)
    (nic,) = results.interfaces.query("host == 'client1'").itertuples()
    assert (nic.driver, nic.speed_bps) == ("e1000e", 10**9)
    assert (nic.heeds_pause, nic.sends_pause, nic.pauses_received) == (False, False, 0)


def test_a_link_slower_than_stated_spoils_the_trial(run):
    results = run("path.access=10Gbit", "duration=2s", exit_code=1)
    assert "speed: test0 on client1 ran at 1,000 Mbit/s" in results.trials.reason[0]


def test_interrupts_arrive_where_they_are_sent(run, on):
    def counts():
        lines = on("client2", "grep test0-rx /proc/interrupts")
        return list(map(int, re.findall(r" (\d+)(?= )", lines)))

    affinities = "cat /proc/irq/*/smp_affinity_list"
    effective = "cat /proc/irq/*/test0-rx-0/../effective_affinity_list"
    was, other = on("client2", affinities), 1 - int(on("client2", effective))
    before = counts()
    run(f"tuning={{irq_cpus: {other}}}", "duration=5s", "flows.0.from=client2")
    taken = [after - before for after, before in zip(counts(), before, strict=True)]
    print(taken)
    assert taken[other] > 10 * max(taken[1 - other], 10)
    assert on("client2", affinities) == was


def test_a_provisioned_profile_is_kept_and_gives_way_to_a_trials_own(provision, run, on):
    profile = write(PROFILE, "paced.yaml")
    try:
        first = provision("--tuning", profile)
        assert "client1: cannot set the governor" in first
        assert "maxrate 2Mbit" in on("client1", SETTINGS)
        flaps = on("client1", "cat /sys/class/net/test0/carrier_changes")
        assert "client1: nothing to change" in provision("--tuning", profile)
        assert "change" not in on("client1", "labctl-network boot")
        assert on("client1", "cat /sys/class/net/test0/carrier_changes") == flaps
        results = run("tuning={qdisc: pfifo, txqueuelen: 100}")
        assert results.trials.goodput_bps[0] > 4e6
    finally:
        on("client1", "rm -f /etc/labctl-tuning.conf; tc qdisc del dev test0 root || true")
