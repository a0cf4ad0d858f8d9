"""Paced, resting, stopping, short and request-response flows, against arithmetic in the lab."""

import math
import re

import pandas as pd
import pytest
from lab_runs import during, measure, planned, with_edited_file
from support import SMALL, write

pytestmark = pytest.mark.lab

PAYLOAD_SHARE = 1448 / 1538
# The path has room for all of them, so each does just what its keys say.
UNCROWDED = """\
duration: 6s
interval: 0.25s
path: {rate: 100Mbit, rtt: 20ms, buffer: 4bdp}
flows:
  - {from: a, to: b, pace: 5Mbit, streams: 2, algorithm: bbr}
  - {from: a, to: b, pace: 4Mbit, on: 1s, off: 0.5s}
  - {from: a, to: b, protocol: udp, rate: 2Mbit, on: 1s, off: 0.5s, stop: 4.25s}
  - {from: a, to: b, response: 5kB, pause: 80ms, stop: 5s}
  - {from: a, to: b, response: {file: sizes.txt}, count: 60, streams: 3}
  - {from: a, to: b, every: 10ms, size: {p5: 200B, p95: 8kB}, stop: 5s}
"""
CROWDED = """\
duration: 4s
path: {rate: 10Mbit, rtt: 20ms, loss: 1%}
flows:
  - {from: a, to: b, every: 40ms, size: {p5: 2kB, p95: 100kB}}
  - {from: c, to: b, role: cross}
"""


@pytest.fixture(scope="module")
def uncrowded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uncrowded")
    write("1000\n1000\n3kB\n", folder / "sizes.txt")
    return measure(write(UNCROWDED, folder / "uncrowded.yaml"), out=folder / "out")


def rate_of(results, flow, start_s, end_s):
    return during(results, start_s, end_s).query(f"flow == {flow}").goodput_bps.mean()


def test_a_paced_flow_delivers_its_pace_over_all_its_streams(uncrowded):
    assert uncrowded.flows.goodput_bps[0] == pytest.approx(5e6, rel=0.01)
    assert set(during(uncrowded, 1, 6).query("flow == 0").pacing_rate_bps) == {5e6}


def test_the_pace_holds_whatever_the_senders_qdisc():
    qdiscs = ("matrix.qdisc=[fq, fq_codel, pfifo]", "tuning.qdisc=$qdisc")
    results = measure(write(SMALL), *qdiscs, "flows.0.pace=7Mbit", "flows.0.algorithm=cubic")
    assert list(during(results, 1, 2).goodput_bps) == pytest.approx([7e6] * 3, rel=0.01)


def test_a_pace_that_the_first_ten_packets_outweigh_gets_a_note():
    results = measure(write(SMALL), "flows.0.pace=10kbit")
    assert results.flows.received_bytes[0] >= 10 * 1448
    assert "over 5% above its pace" in results.trials.notes[0]


@pytest.mark.parametrize(("flow", "rate_bps"), [(1, 4e6), (2, 2e6)])
def test_a_sender_rests_when_it_is_off(uncrowded, flow, rate_bps):
    for on_s in (0, 1.5, 3):
        assert rate_of(uncrowded, flow, on_s + 0.25, on_s + 1) == pytest.approx(rate_bps, rel=0.02)
    assert [rate_of(uncrowded, flow, off_s, off_s + 0.25) for off_s in (1.25, 2.75)] == [0, 0]


def test_goodput_is_over_a_flows_own_time(uncrowded):
    assert uncrowded.flows.goodput_bps[2] == pytest.approx(2e6 * 3 / 4.25, rel=0.01)


def test_an_unpaced_sender_fills_the_link_when_on_and_leaves_it_when_off():
    resting = ("flows.0.on=1s", "flows.0.off=1s", "flows.0.window=100K")
    results = measure(write(SMALL), *resting, "duration=4s", "interval=0.25s", "path.buffer=200kB")
    assert rate_of(results, 0, 2.25, 3) == pytest.approx(20e6 * PAYLOAD_SHARE, rel=0.01)
    assert rate_of(results, 0, 3.25, 4) == 0


def test_a_flow_that_stops_leaves_the_link_at_once_though_its_send_buffer_is_full():
    """Its megabytes would last until the trial's end."""
    flows = "flows=[{from: a, to: b, stop: 2s, window: 2M}, {from: c, to: b}]"
    room = "tuning.sysctl={net.core.wmem_max: 4194304, net.core.rmem_max: 4194304}"
    results = measure(write(SMALL), flows, room, "path.rate=5Mbit", "duration=4s", "interval=0.5s")
    stopped = results.flows.iloc[0]
    assert stopped.goodput_bps == pytest.approx(stopped.received_bytes * 8 / 2, rel=0.001)
    assert rate_of(results, 1, 3, 4) == pytest.approx(5e6 * PAYLOAD_SHARE, rel=0.02)


def test_an_exchange_takes_a_round_trip_and_the_next_follows_its_pause(uncrowded):
    exchanges = uncrowded.completions.query("flow == 3")
    least_s = 0.02 + 5000 * 8 / (100e6 * PAYLOAD_SHARE)
    assert exchanges.completion_s.median() == pytest.approx(least_s, rel=0.02)
    pauses_s = exchanges.start_s.diff() - exchanges.completion_s.shift()
    assert list(pauses_s[1:]) == pytest.approx([0.08] * 49, abs=0.001)


def test_responses_are_drawn_from_a_file_up_to_their_count(uncrowded):
    sizes = uncrowded.completions.query("flow == 4").size_bytes
    assert (len(sizes), set(sizes)) == (60, {1000, 3000})
    assert uncrowded.flows.received_bytes[4] == sizes.sum()


def test_short_flows_overlap_and_take_a_handshake_and_a_round_trip(uncrowded):
    flows = uncrowded.completions.query("flow == 5")
    assert len(flows) == pytest.approx(500, abs=4 * math.sqrt(500))
    assert flows.start_s.max() < 5
    gaps_s = flows.start_s.diff()
    assert gaps_s.std() / gaps_s.mean() == pytest.approx(1, abs=0.2)
    assert flows.completion_s.min() >= 0.04
    assert flows.completion_s.median() == pytest.approx(0.04, rel=0.02)
    assert uncrowded.flows.received_bytes[5] == flows.size_bytes.sum()


def test_short_flows_replay_from_their_seed_and_the_unfinished_are_kept():
    first, again = (measure(write(CROWDED), out=out) for out in ("first", "again"))
    pd.testing.assert_frame_equal(first.completions, again.completions, check_exact=True)
    pd.testing.assert_frame_equal(first.intervals, again.intervals, check_exact=True)
    assert first.completions.completion_s.isna().sum() == first.flows.unfinished_transfers[0] > 0


def test_more_short_flows_than_the_path_carries_are_no_valid_trial():
    results = measure(write(CROWDED), "flows.0.size=200kB", "duration=3s", exit_code=1)
    assert re.search(r"size: \d+ of flow 0's \d+ transfers were unfin", results.trials.reason[0])


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("a/raw/flow5-client", "late_s=0.00", "late_s=0.05", "transfers began late"),
        ("../manifest.json", '"pacing_bps": 5000000', '"pacing_bps": 4500000', "of its pace"),
        ("../manifest.json", '"ecn": null', '"ecn": true', "had no ECN"),
        (
            "a/raw/flow1-client",
            "algorithms=",
            "algorithms=dctcp-reno+",
            "so DCTCP fell back to Reno",
        ),
    ],
)
def test_a_flow_that_did_not_go_as_asked_is_not_ok(uncrowded, file, old, new, reason):
    trial = with_edited_file(uncrowded, file, old, new)
    assert (trial.status != "ok", reason in trial.reason) == (True, True), trial.reason


@pytest.mark.parametrize("tool", ["iperf2", "builtin"])
def test_bbr_is_seen_to_find_the_paths_rate_and_round_trip(tool):
    bbr = ("flows.0.algorithm=bbr", f"flows.0.tool={tool}", "path.buffer=4bdp", "path.rate=10Mbit")
    results = measure(write(SMALL), *bbr, "duration=10s", "interval=20ms")
    intervals = results.intervals
    phases = intervals.bbr_phase.dropna()
    assert list(phases.unique()[:2]) == ["startup", "drain"]
    assert set(phases) == {"startup", "drain", "probe_up", "probe_down", "cruise", "probe_rtt"}
    # Ten seconds after the least round trip, which was the handshake's.
    due_s = planned(results).opens_s[0] + 0.02 + 10
    assert intervals.query("bbr_phase == 'probe_rtt'").end_s.min() == pytest.approx(due_s, abs=0.1)
    steady = intervals.query("2 < end_s < 9")
    for column in ("bbr_bandwidth_bps", "delivery_rate_bps"):
        assert steady[column].median() == pytest.approx(10e6 * PAYLOAD_SHARE, rel=0.02)
    assert steady.bbr_min_rtt_s.median() == pytest.approx(0.02, rel=0.02)
    paced_bps = steady.bbr_bandwidth_bps * steady.bbr_pacing_gain
    assert list(steady.pacing_rate_bps) == pytest.approx(list(paced_bps), rel=0.02)


@pytest.mark.parametrize("tool", ["iperf2", "builtin"])
def test_percentiles_see_a_delay_that_falls_between_the_ticks(tool):
    """It lasts for 8% of the trial."""
    events = "events=[{at: 2.3s, rtt: 60ms}, {at: 2.7s, rtt: 20ms}]"
    flow = (f"flows.0.tool={tool}", "flows.0.window=24K", "path.rate=50Mbit")
    results = measure(write(SMALL), *flow, events, "duration=5s")
    assert results.intervals.rtt_s.max() < 0.025
    assert results.flows.rtt_p50_s[0] == pytest.approx(0.02, rel=0.1)
    assert results.flows.rtt_p99_s[0] == pytest.approx(0.06, rel=0.1)


def test_dctcp_hears_the_echo_of_each_mark_and_a_flow_without_ecn_of_none():
    dctcp = "to: b, algorithm: dctcp"
    flows = (
        f"flows=[{{from: a, {dctcp}}}, {{from: a, {dctcp}, every: 50ms, size: 20kB}},"
        " {from: c, to: b, ecn: false}]"
    )
    marking = ("path.queue={name: codel, ecn: true}", "path.buffer=1000 packets")
    results = measure(write(SMALL), flows, *marking, "duration=4s")
    assert list(results.flows.ecn_negotiated) == [1, 1, 0]
    assert results.flows.ecn_echoes[2] == 0
    marks = results.trials.queue_marks[0]
    assert marks > 20
    assert results.flows.ecn_echoes.sum() == pytest.approx(marks, rel=0.1)


def test_short_flows_hold_no_port_of_the_sender_after_their_end():
    """So 100,000 of them need no more ports than the few that are open."""
    ports = "tuning.sysctl={net.ipv4.ip_local_port_range: 40000 40099}"
    short = ("flows.0.every=2ms", "flows.0.size=1kB", "flows.0.count=600")
    results = measure(write(SMALL), ports, *short)
    assert results.flows.finished_transfers[0] == 600
    assert results.completions.completion_s.max() < 0.045
