"""Tuning over SSH, by its effect. These hosts are this machine, so no governor or IRQ is set."""

import os
import re
from pathlib import Path

import pytest
from real_time import bytes_a_packet
from support import rows

pytestmark = pytest.mark.namespaces


@pytest.fixture
def bundling(rig):
    """Hosts with TSO, as real ones are."""
    show = "ip -d link show test0"
    segments = re.search(r"gso_max_segs (\d+)", rig.on("client1", show))[1]
    for host in ("client1", "server"):
        rig.on(host, "ip link set test0 gso_max_segs 65535")
    before = re.findall(r"g[sr]o_\w+ \d+", rig.on("client1", show))
    yield
    after = re.findall(r"g[sr]o_\w+ \d+", rig.on("client1", show))
    for host in ("client1", "server"):
        rig.on(host, f"ip link set test0 gso_max_segs {segments}")
    assert after == before


FAST = ("path={rate: 200Mbit}", "waive=[timing, cpu, capacity, drops]")


def test_a_queue_with_a_length_holds_single_packets(run, bundling):
    results = run(*FAST, "tuning={qdisc: pfifo, txqueuelen: 100, mtu: 1500}")
    assert bytes_a_packet(results, "client1") <= 1514
    assert "bundles" not in results.trials.notes[0]


def test_bundles_are_no_larger_than_asked_and_a_queue_of_them_says_so(run, bundling):
    tuning = "tuning={qdisc: pfifo, txqueuelen: 100, mtu: 1500, gso_max_size: $size}"
    # Otherwise TCP sizes its bundles by the rate that it gets.
    large = "tuning.sysctl={net.ipv4.tcp_min_tso_segs: 16}"
    results = run(*FAST, tuning, large, "matrix={size: [4000, 65536]}")
    limited, unlimited = (bytes_a_packet(results, "client1", trial) for trial in (1, 2))
    assert 1514 < limited <= 4000 < unlimited
    assert "client1's queue counted bundles of packets" in results.trials.notes[0]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is no CPU to choose")
def test_programs_run_where_the_profile_says_and_the_report_has_the_cores(run, monkeypatch):
    from labctl.bundle.endpoint import Endpoint

    look = 'grep -h Cpus_allowed_list /proc/$(pgrep -P "$(<flow0-server.pid)")/status >raw/allowed'
    arm = Endpoint.arm
    monkeypatch.setattr(Endpoint, "arm", lambda end: arm(end) + [look] * (end.name == "server"))
    cpu = max(os.sched_getaffinity(0))
    results = run(f"tuning={{program_cpus: {cpu}}}", report=True)
    allowed = (results.path / "trials/000001/hosts/server/raw/allowed").read_text()
    assert allowed.split()[1] == str(cpu)
    assert all(f"{cpu}=" in shares for shares in results.interfaces.core_shares)
    assert [row["Host"] for row in rows("out/exports/table-cores.csv")] == ["client1", "server"]
    assert "Test interfaces" in Path("out/report.html").read_text()
