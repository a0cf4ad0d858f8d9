"""The built-in generator, events, a second path and IPv6, over real sshd and in real time."""

import re
import shutil
from pathlib import Path

import pytest
from real_time import (
    BUSY_MACHINE,
    added_delay_s,
    assert_delayed,
    assert_told,
    counters,
    folder_of,
    last_sample_s,
    notes_of,
)
from support import ROOT, eventually, write

import labctl
from labctl.instruments import ping

pytestmark = pytest.mark.namespaces

DELAY_LINE = """\
from labctl.extend import Emulator, command

class DelayLine(Emulator):
    name = "delay-line"
    required_keys = ("host", "options")

    def settable(self, path):
        return ["rtt"]

    def prepare(self, setup, topology):
        file, added = topology.path.options["file"], setup.link.to_emulate(topology.bare_rtt_s)
        undo = command("undo", "write_value", file, "0 0")
        return [undo, command("write_value", file, f"{added.rtt_s * 500} 0")]

PARTS = [DelayLine()]
"""


def test_files_udp_ping_and_an_event_through_a_command(run, rig, is_idle):
    change = f'echo "$ONE_WAY_MS $LOSS_PERCENT" >{rig.state}/delay; '
    change += 'echo "$ONE_WAY_MS $(date +%s%N)" >raw/changed'
    inventory = rig.variant(labctl_paths={"default": rig.default_path() | {"change": change}})
    flows = (
        "[{from: client1, to: server, size: 200001, count: 3, streams: 2},"
        " {from: client2, to: server, protocol: udp, rate: {sine: [2Mbit, 8Mbit], period: 8s}}]"
    )
    timed = ("duration=4s", "ping=true", "path.rtt=20ms", "events=[{at: 2s, rtt: 100ms}]")
    results = run(f"flows={flows}", *timed, BUSY_MACHINE, inventory=inventory)
    files, udp = results.flows.itertuples()
    assert (files.files, files.received_bytes) == (3, 600_003)
    mean_bps = 5e6 + 3e6 * 2 / 3.1416
    due_bits = mean_bps * last_sample_s(results, flow=1)
    assert 0 < udp.received_bytes * 8 < due_bits * 1.01

    emulator, sender = map(folder_of(results).raw, ("emulator", "client2"))
    one_way_ms, changed_ns = (emulator / "changed").read_text().split()
    assert_told(one_way_ms, results, 0.1)
    assert int(changed_ns) >= int((emulator / "t0").read_text()) + 2 * 10**9
    replies = ping.replies((sender / "load-ping-server").read_text(), int(changed_ns))
    before_s = min(rtt_s for sent_s, rtt_s in replies if sent_s < 0)
    _, last_s = replies[-1]
    assert before_s < added_delay_s(results, 0.1) - 0.001 < last_s  # ping prints three digits
    if is_idle:
        assert files.completion_s < 2
        assert udp.goodput_bps == pytest.approx(mean_bps, rel=0.05)
        pings = results.intervals.query("flow == 1").ping_rtt_s
        assert pings.iloc[1] < 0.08 < 0.099 < pings.iloc[3]
    assert notes_of(results) == ["unverified: the path's events", "not checked: capacity"]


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
        "  - {from: client1, to: server, size: 50MB, via: b}\n"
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
    assert (slow.received_bytes, fast.received_bytes) == (1_000_000, 50_000_000)
    assert slow.goodput_bps < 50e6
    first_path, second_path = (counters(results, "server", name) for name in ("test0", "test1"))
    assert 1_000_000 < first_path.rx_bytes < 50_000_000 < second_path.rx_bytes


def test_sctp_runs_or_is_refused_before_any_trial(run):
    flows = "flows=[{from: client1, to: server, protocol: sctp, streams: 3, size: 3MB}]"
    if Path("/proc/net/sctp").exists():
        assert run(flows, "duration=30s").flows.received_bytes[0] == 3_000_000
    elif any(Path("/lib/modules").glob("*/kernel/net/sctp")):
        pytest.skip("it would load a module into this machine")
    else:
        assert "its kernel has no SCTP" in run(flows, exit_code=2)


def test_hosts_send_and_receive_at_once_and_one_sends_with_a_plug_ins_tool(run):
    shutil.copytree(ROOT / "examples/labctl_plugins", "labctl_plugins")
    flows = "flows=[{from: client1, to: server}, {from: server, to: client1, tool: socat}]"
    results = run(flows, "path={rtt: 20ms}", "duration=2s", "capture=all", BUSY_MACHINE)
    assert results.flows.direction.tolist() == ["forward", "back"]
    assert_delayed(results, 0.02)
    # Far more than the first window, which a sender sends even if it never hears an ACK.
    assert results.flows.received_bytes.min() > 100_000
    assert sorted(results.trial(1).captures) == ["client1", "server"]


def test_a_rate_that_is_set_one_way_only_refuses_a_flow_that_goes_back(run):
    refusal = run("flows=[{from: server, to: client1}]", exit_code=2)
    assert "the path's emulator sets buffer, rate only towards it" in refusal


def test_a_plug_ins_emulator_delays_the_path_and_is_put_back(run, rig):
    write(DELAY_LINE, "labctl_plugins/delay_line.py")
    path = {"emulator": "delay-line", "host": "emulator", "options": {"file": f"{rig.state}/delay"}}
    inventory = rig.variant(labctl_paths={"default": path})
    results = run("path={rtt: 60ms}", BUSY_MACHINE, inventory=inventory)
    script = (folder_of(results).host("emulator") / "prepare.sh").read_text()
    assert_told(re.search(r"^write_value \S+ '(\S+) 0'", script, re.M)[1], results, 0.06)
    assert_delayed(results, 0.06)
    server = rig.on("server", "ip -o -4 address show dev test0").split()[3].partition("/")[0]
    eventually(lambda: ping.least_rtt_s(rig.on("client1", f"ping -qc1 {server}")) < 0.02)
    shutil.rmtree("labctl_plugins")
    assert labctl.load("out").trials.equals(results.trials)
