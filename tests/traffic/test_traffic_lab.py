"""Events, queues, UDP, SCTP, sizes and IPv6, measured in the virtual lab."""

import math
import re
import subprocess

import pandas as pd
import pytest
from lab_runs import during, run, with_edited_file
from support import SMALL, write

pytestmark = pytest.mark.lab

SINE = """\
duration: 4s
interval: 0.25s
path: {rate: 40Mbit, rtt: 4ms}
flows:
  - {from: a, to: b, size: 300001, streams: 3, start: 1s}
  - {from: a, to: b, size: 1MB, start: 3s}
  - {from: c, to: d, protocol: udp, role: cross, rate: {sine: [2Mbit, 8Mbit], period: 2s}}
"""


def packets(results, host, *expression):
    capture = (results.path / "trials/000001/hosts" / host / "raw/capture.pcap").read_bytes()
    decoded = subprocess.check_output(["tcpdump", "-nr", "-", *expression], input=capture)
    return decoded.decode().splitlines()


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    """A window below the buffer, so that only the events lose packets."""
    events = (f"events.{index}.at={index + 1}s" for index in range(4))
    short = ("duration=5s", "matrix.algorithm=[reno]", "flows.0.window=100K", "path.buffer=1MB")
    out = tmp_path_factory.mktemp("events") / "out"
    return run("example-events", *short, *events, "events.2.rate=5Mbit", out=out)


@pytest.fixture(scope="module")
def sine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sine")
    return run(write(SINE, folder / "sine.yaml"), out=folder / "out")


def test_a_forced_drop_loses_exactly_one_packet_and_halves_renos_window(eventful):
    before, after = during(eventful, 0, 1), during(eventful, 1, 4)
    assert (before.retransmissions.sum(), after.retransmissions.sum()) == (0, 1)
    assert after.cwnd_bytes.iloc[1] / before.cwnd_bytes.iloc[-1] == pytest.approx(0.5, abs=0.05)


def test_events_change_delay_rate_and_loss(eventful):
    assert during(eventful, 1.2, 1.9).ping_rtt_s.min() < 0.04
    assert during(eventful, 2.1, 2.9).ping_rtt_s.min() == pytest.approx(0.06, rel=0.05)
    slowed = during(eventful, 3.3, 4).goodput_bps.mean()
    assert slowed == pytest.approx(5e6 * 1448 / 1538, rel=0.02)
    assert during(eventful, 4, 5).retransmissions.sum() > 0


@pytest.mark.parametrize(
    ("results", "file", "old", "new", "reason"),
    [
        ("eventful", "emulator/raw/event0-drops", "(dropped 1", "(dropped 0", "dropped 0 packets"),
        ("eventful", "emulator/raw/event1.json", '"delay":0.03', '"delay":0.01', "other settings"),
        (
            "eventful",
            "emulator/raw/event2.json",
            '"rate":625000',
            '"rate":6250000',
            "other settings",
        ),
        ("eventful", "emulator/raw/event3.json", '"loss":0.01', '"loss":0', "other settings"),
        ("eventful", "emulator/raw/event3.late", "\n", "99999999\n", "ms late"),
        (
            "eventful",
            "../manifest.json",
            '"rate_bps": 50000000',
            '"rate_bps": 9000000',
            "line-rate",
        ),
        ("sine", "c/raw/flow2-client", "bytes=", "bytes=1", "of its rate before"),
        ("sine", "d/raw/flow2-server", "overflows=0", "overflows=3", "no room for 3"),
        ("sine", "b/raw/flow1-server", "\nend ", "\n", "ended early: on b"),
        ("sine", "b/raw/flow1-server", "bytes=1000000", "bytes=999999", "999999 of 1000000"),
    ],
)
def test_a_trial_that_did_not_go_as_asked_is_not_ok(request, results, file, old, new, reason):
    trial = with_edited_file(request.getfixturevalue(results), file, old, new)
    assert (trial.status != "ok", reason in trial.reason) == (True, True), trial.reason


def test_udp_follows_its_sine_within_5_percent_at_the_receiver(sine):
    intervals = sine.intervals.query("flow == 2 and end_s < 3.01")
    assert len(intervals) == 12
    for each in intervals.itertuples():
        swing = math.cos(math.pi * each.start_s) - math.cos(math.pi * each.end_s)
        wanted = 5e6 + 3e6 * swing / math.pi / (each.end_s - each.start_s)
        assert each.goodput_bps == pytest.approx(wanted, rel=0.05)


def test_a_trials_goodput_leaves_out_cross_traffic_and_idle_time(sine):
    files = sine.flows.query("role == 'test'")
    assert list(files.received_bytes) == [300_001, 1_000_000]
    expected = 1_300_001 * 8 / files.completion_s.sum()
    assert sine.trials.goodput_bps[0] == pytest.approx(expected, rel=1e-4)


def test_one_seed_gives_one_result_with_the_built_in_generator(sine):
    again = run(write(SINE))
    pd.testing.assert_frame_equal(sine.intervals, again.intervals, check_exact=True)


def test_fq_codel_keeps_the_ping_short():
    flows = run("example-queues", "duration=6s", "warmup=0").flows
    drop_tail, fq_codel = flows.itertuples()
    assert drop_tail.ping_rtt_s > 0.1
    assert fq_codel.ping_rtt_s == pytest.approx(0.02, abs=0.002)
    assert fq_codel.goodput_bps == pytest.approx(20e6 * 1448 / 1538, rel=0.05)


def test_txqueuelen_acts_and_more_so_without_small_queues():
    cases = "{short: {tsq: no, q: 5}, long: {tsq: no, q: 250}, today: {tsq: yes, q: 250}}"
    results = run(
        write(SMALL),
        *(f"matrix.case={cases}", "small_queues=$case.tsq", "tuning.txqueuelen=$case.q"),
        *("duration=3s", "path.access=20Mbit", "path.rtt=40ms", "flows.0.algorithm=reno"),
    )
    short, long, today = results.flows.itertuples()
    assert short.goodput_bps < 0.8 * long.goodput_bps
    assert (short.sender_drops > 0, long.sender_drops > 0, today.sender_drops) == (True, True, 0)


def test_ipv6_costs_its_header_and_is_captured():
    short = ("duration=3s", "interval=0.25s", "path.rate=10Mbit")
    results = run("example-ipv6", "matrix.ip=[6]", *short, "capture=all")
    assert results.intervals.goodput_bps.median() == pytest.approx(1e7 * 1428 / 1538, rel=0.006)
    assert any("sack 1" in line and "2001:2::2" in line for line in packets(results, "client1"))


def test_sctps_headers_cost_what_they_should():
    cell = ("matrix.mtu=[1500]", "matrix.message=[1KiB]", "matrix.rtt=[0ms]", "warmup=0")
    slow = ("duration=2s", "path.rate=20Mbit", "path.access=20Mbit", "flows.0.window=200K")
    results = run("discom-sctp", *cell, *slow)
    tcp, sctp = results.flows.itertuples()
    assert tcp.goodput_bps == pytest.approx(20e6 * 1448 / 1538, rel=0.02)
    assert sctp.goodput_bps == pytest.approx(20e6 * 1024 / (1024 + 16 + 12 + 20 + 38), rel=0.02)


def test_bytes_appear_on_every_sctp_stream():
    short = ("matrix.streams=[5]", "exclude={protocol: tcp}", "duration=1s", "warmup=0")
    results = run("discom-streams", *short, "path.rate=50Mbit", "capture=all", "flows.0.message=99")
    shares = [int(word) for word in results.flows.stream_bytes[0].split()]
    assert sum(shares) == results.flows.received_bytes[0]
    assert shares == pytest.approx([sum(shares) / 5] * 5, rel=0.01)
    decoded = "".join(packets(results, "client1"))
    assert all(f"[SID: {stream}]" in decoded for stream in range(5))


def test_an_sctp_transfer_survives_the_cut_only_with_a_second_path():
    both = "to: s, protocol: sctp, size: 5MB"
    flows = f"[{{from: x, via: [a, b], {both}}}, {{from: y, via: a, {both}}}]"
    short = ("matrix.rtt=[30ms]", "matrix.rto_min_ms=[1000]", "duration=12s", "events.0.at=4s")
    slow = ("paths.a.rate=10Mbit", "paths.b.rate=20Mbit", f"flows={flows}")
    results = run("discom-failover", *short, *slow, exit_code=1)
    two, one = results.flows.itertuples()
    assert (two.received_bytes, two.files, one.files) == (5_000_000, 1, 0)
    assert 1 <= two.outage_s < 1.5
    assert one.outage_s == pytest.approx(8, abs=0.4)
    assert results.trials.reason[0].startswith("size: flow 1 had delivered")


def test_a_small_file_takes_its_round_trips_and_no_deadline_is_waited_for():
    cell = ("matrix.size=[1MB]", "matrix.algorithm=[reno]", "path.buffer=2MB", "path.loss=0")
    results = run("discom-sizes", *cell, "duration=12h")
    # A handshake, and four windows of slow start: five, while the receiver's own is still small.
    assert 4.5 < results.flows.completion_s[0] / 0.03 < 5.8
    assert (results.flows.received_bytes[0], len(results.intervals)) == (1_000_000, 1)


def test_many_small_files_are_slower_than_one_large():
    files = "matrix.files={many: {count: 20, size: 1MB}, one: {count: 1, size: 20MB}}"
    flows = run("discom-files", files, "matrix.streams=[4]").flows
    assert (list(flows.files), list(flows.received_bytes)) == ([20, 1], [20_000_000] * 2)
    # Each file costs a handshake, two windows of slow start and a confirmation, at the least.
    assert flows.completion_s[0] > 20 * 4 * 0.03 > flows.completion_s[1]


def test_an_ipv4_trial_carries_nothing_but_ipv4(sine):
    """All that a host's interface sent came from its IPv4 stack."""
    raw = sine.path / "trials/000001/hosts/d/raw"
    at_interface = re.findall(r"TX:.*\n *\d+ +(\d+)", (raw / "links").read_text())[-1]
    names, values = re.findall(r"^Ip: (.*)", (raw / "counters-after").read_text(), re.M)
    assert at_interface == values.split()[names.split().index("OutRequests")]
