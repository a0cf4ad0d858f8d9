"""The built-in generator, events, a second path and IPv6, over real sshd and in real time."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.namespaces

BUSY_MACHINE = "waive=[timing, udp-rate, events, rtt, cpu]"


def test_files_udp_ping_and_an_event_through_a_command(run, rig):
    change = f'echo "$ONE_WAY_MS $LOSS_PERCENT" >{rig.state}/delay'
    inventory = rig.variant(labctl_paths={"default": rig.default_path() | {"change": change}})
    flows = (
        "[{from: client1, to: server, size: 200001, count: 3, streams: 2},"
        " {from: client2, to: server, protocol: udp, rate: {sine: [2Mbit, 8Mbit], period: 8s}}]"
    )
    timed = ("duration=4s", "ping=true", "path.rtt=20ms", "events=[{at: 2s, rtt: 100ms}]")
    results = run(f"flows={flows}", *timed, BUSY_MACHINE, inventory=inventory)
    files, udp = results.flows.itertuples()
    assert (files.files, files.received_bytes, files.completion_s < 2) == (3, 600_003, True)
    assert udp.goodput_bps == pytest.approx(5e6 + 3e6 * 2 / 3.1416, rel=0.05)
    pings = results.intervals.query("flow == 1").ping_rtt_s
    assert pings.iloc[1] < 0.08 < 0.099 < pings.iloc[3]
    assert results.trials.notes[0] == "unverified: the path's events | not checked: capacity"


def test_ipv6_on_two_paths_and_no_wait_for_the_deadline(run, rig):
    ends = {
        host: {"interface": "test1", "address6": f"2001:2:0:1::{number}/64"}
        for number, host in enumerate(("client1", "server"), 1)
    }
    first = {host: {"labctl_address6": f"2001:2::{n}/64"} for n, host in enumerate(ends, 1)}
    paths = {"a": rig.default_path(), "b": {"emulator": "none", "ends": ends}}
    inventory = rig.variant(first, labctl_paths=paths)
    text = (
        "duration: 10min\nip: 6\npaths: {a: {rate: 50Mbit}, b: {}}\ncapture: all\nflows:\n"
        "  - {from: client1, to: server, size: 1MB}\n"
        "  - {from: client1, to: server, size: 2MB, via: b}\n"
    )
    rig.on("client1", f"ip link add name test1 type veth peer name test1 netns {rig.prefix}server")
    try:
        for host, end in ends.items():
            rig.on(host, f"ip address add {end['address6']} dev test1 nodad; ip link set test1 up")
        assert "lacks the address 2001:2::1" in run(text=text, inventory=inventory, exit_code=2)
        for host in ends:
            rig.on(host, f"ip address add {first[host]['labctl_address6']} dev test0 nodad")
        results = run(BUSY_MACHINE, text=text, inventory=inventory)
    finally:
        rig.on("client1", "ip link del test1")
        for host in ends:
            rig.on(host, "ip -6 address flush dev test0 scope global")
    slow, fast = results.flows.itertuples()
    assert (slow.received_bytes, fast.received_bytes) == (1_000_000, 2_000_000)
    assert slow.goodput_bps < 50e6 < fast.goodput_bps


def test_sctp_runs_or_is_refused_before_any_trial(run):
    flows = "flows=[{from: client1, to: server, protocol: sctp, streams: 3, size: 3MB}]"
    if Path("/proc/net/sctp").exists():
        assert run(flows, "duration=30s").flows.received_bytes[0] == 3_000_000
    elif any(Path("/lib/modules").glob("*/kernel/net/sctp")):
        pytest.skip("it would load a module into this machine")
    else:
        assert "its kernel has no SCTP" in run(flows, exit_code=2)
