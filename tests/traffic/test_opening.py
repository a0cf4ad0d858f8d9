"""Streams open before the trial and start on time, whatever the tool and the path."""

import re
import shutil
from pathlib import Path

import pytest
from lab_runs import EXPERIMENTS, measure, raw, run_against_forecast
from support import SMALL, write

import labctl
from labctl.instruments import ping

pytestmark = pytest.mark.lab

TOOLS = ("matrix.tool=[iperf2, iperf3, builtin]", "flows.0.tool=$tool")
TCP_SHARE = 1448 / 1538


def test_128_streams_all_open_and_fill_10_mbit():
    results = measure(EXPERIMENTS / "streams128.yaml", *TOOLS, "duration=10s")
    assert list(results.trials.goodput_bps) == pytest.approx([10e6 * TCP_SHARE] * 3, rel=0.08)
    for trial in (1, 2):
        rows = (raw(results, trial, "b") / "sockets.csv").read_text()
        assert len(re.findall(r"^1,", rows, re.M)) >= 128


def test_no_handshake_meets_the_queue_that_another_flow_filled():
    cross = "{from: c, to: server, protocol: udp, rate: 200Mbit, role: cross}"
    crowd = f"flows=[{{from: client, to: server}}, {cross}]"
    late = ("flows.0.start=1s", "flows.0.streams=16", "duration=3s", "waive=[link]")
    results = measure(write(SMALL), crowd, *TOOLS, *late, "path.buffer=4 packets")
    assert list(results.trials.status) == ["ok"] * 3


@pytest.mark.parametrize(
    "path",
    [
        "{rate: 10Mbit, rtt: 600ms, buffer: 2MB}",
        "{rate: 50Mbit, rtt: 100ms, buffer: 8MB}",
        "{rate: 100Mbit, rtt: 1ms}",
    ],
)
def test_the_three_tools_agree(path):
    goodputs = measure(write(SMALL), *TOOLS, f"path={path}", "duration=4s").trials.goodput_bps
    assert goodputs.max() / goodputs.min() < 1.03


@pytest.mark.parametrize("duration", ["4s", "30s"])
def test_iperfs_own_figure_is_near_the_kernels(duration):
    tools = ("matrix.tool=[iperf2, iperf3]", "flows.0.tool=$tool")
    flows = measure(write(SMALL), *tools, "path.rate=5Mbit", f"duration={duration}").flows
    assert list(flows.tool_goodput_bps) == pytest.approx(list(flows.goodput_bps), rel=0.03)


def test_a_trial_that_ends_behind_a_lost_packet_says_so():
    path = "path={rate: 10Mbit, rtt: 600ms, buffer: 2MB}"
    drops = ("matrix.at=[2s, 4.7s]", "events=[{at: $at, drop: 1}]", "duration=6s")
    trials = measure(write(SMALL), *TOOLS, path, *drops).trials
    assert list(trials.notes.str.contains("behind a lost packet")) == list(trials["at"] == 4.7)


def test_goodput_on_a_long_path_is_slow_starts_and_has_no_set_up_in_it():
    results = measure(EXPERIMENTS / "iperf3-cookie.yaml", *TOOLS, "flows.0.algorithm=reno")
    # Five windows arrive in 3 s at 600 ms: 10 packets, and then twice as many at most.
    for trial in results.trials.itertuples():
        assert 10 + 20 + 40 < trial.received_bytes / 1448 <= 10 + 20 + 40 + 80 + 160
    assert results.trials.received_bytes.nunique() == 1


@pytest.mark.parametrize("name", ["iperf3-slow-buffer1.yaml", "iperf3-cookie.yaml"])
def test_iperf3_takes_about_its_forecast(name):
    results, forecasts = run_against_forecast(lambda: measure(EXPERIMENTS / name))
    assert results.trials.goodput_bps[0] > 100_000
    assert forecasts < 5


def test_frequent_pings_take_about_their_forecast_and_keep_their_pace():
    results, forecasts = run_against_forecast(
        lambda: measure(write(SMALL), "ping=10ms", "flows.0.window=4K", "path.rtt=1ms")
    )
    assert forecasts < 5
    replies = (raw(results, 1, "client") / "load-ping-server").read_text().count("icmp_seq")
    assert replies == pytest.approx(200, rel=0.2)


def test_a_start_that_is_too_late_gets_one_verdict():
    trials = measure(
        EXPERIMENTS / "late-start.yaml", "matrix.t=[iperf2, iperf3, builtin]", exit_code=1
    ).trials
    assert list(trials.status) == ["invalid"] * 3
    verdicts = {re.sub(r"\d+ ms", "", reason) for reason in trials.reason}
    assert len(verdicts) == 1
    assert "timing: flow 1 ran for less than two round trips" in verdicts.pop()


def test_a_fault_that_flows_share_is_told_once():
    late = ", ".join(["{from: client, to: server, start: 1.7s}"] * 3)
    flows = f"flows=[{{from: client, to: server}}, {late}]"
    trials = measure(write(SMALL), flows, "duration=2s", "path.rtt=200ms", exit_code=1).trials
    assert trials.reason[0].count("less than two round trips") == 1
    assert "timing: flow 1 ran" in trials.reason[0]
    assert "(likewise flow 2, 3)" in trials.reason[0]


def test_a_late_flow_gets_what_an_early_one_does():
    path = "path={rate: 50Mbit, rtt: 100ms, buffer: 8MB}"
    times = "matrix.when={early: {start: 0s, end: 3s}, late: {start: 200s, end: 203s}}"
    results = measure(
        write(SMALL), *TOOLS, path, times, "flows.0.start=$when.start", "duration=$when.end"
    )
    goodputs = results.trials.goodput_bps
    assert goodputs.max() / goodputs.min() < 1.03


def test_the_probe_suits_a_slow_link_and_large_packets():
    trials = measure(EXPERIMENTS / "probe-64kbit-jumbo.yaml").trials
    assert list(trials.status) == ["ok", "ok"]
    assert (trials.goodput_bps / 64e3 > 0.5).all()


def test_the_probe_suits_the_longest_round_trip():
    results = measure(EXPERIMENTS / "probe-rtt10s.yaml")
    assert results.flows.idle_rtt_s[0] == pytest.approx(10, rel=1e-3)
    assert results.flows.retransmissions[0] == 0


def test_the_largest_window_is_valid():
    largest = (
        "matrix.w=[1G, 512M]",
        "exclude=[{tool: iperf3, w: 1G}, {tool: [iperf2, builtin], w: 512M}]",
    )
    results = measure(EXPERIMENTS / "window-1G.yaml", *TOOLS, *largest)
    assert list(results.flows.send_buffer_bytes) == [2**31 - 2**21] * 2 + [2**30]
    assert list(results.trials.goodput_bps) == pytest.approx([10e6 * TCP_SHARE] * 3, rel=0.06)


def test_the_pings_under_load_begin_with_the_traffic():
    results = measure(write(SMALL), "ping=true")
    files = raw(results, 1, "client")
    replies = ping.replies(
        (files / "load-ping-server").read_text(), int((files / "t0").read_text())
    )
    assert 0 <= replies[0][0] < 0.01


def test_pings_that_are_still_queued_at_the_end_count():
    flood = "flows=[{from: a, to: b, protocol: udp, rate: 2Mbit}]"
    deep = ("path={rate: 1Mbit, rtt: 20ms, buffer: 2MB}", "duration=10s", "ping=true")
    results = measure(write(SMALL), flood, *deep)
    # The queue grows by 1.09 s each second.
    assert results.flows.ping_rtt_s[0] == pytest.approx(5 * (2 * 1538 / 1472 - 1), rel=0.03)
    assert "no reply" not in results.trials.notes[0]


def test_pings_that_are_never_answered_are_noted():
    results = measure(write(SMALL), "ping=50ms", "events=[{at: 1.5s, loss: 100%}]")
    assert "client's last pings got no reply" in results.trials.notes[0]


def test_senders_that_probe_a_slow_link_at_once_pass_the_rtt_check():
    flows = "flows=[{from: a, to: d}, {from: b, to: d}, {from: c, to: d}]"
    results = measure(write(SMALL), flows, "path.rate=64kbit", "duration=20s")
    assert results.trials.status[0] == "ok"


@pytest.mark.parametrize("start_s", [0, 5])
def test_a_capture_keeps_the_trials_time_and_leaves_out_the_wait(start_s):
    timing = (f"flows.0.start={start_s}s", f"duration={start_s + 3}s", "capture=all")
    results = measure(write(SMALL), *TOOLS, *timing)
    for trial in results.trials.itertuples():
        capture = results.trial(trial.trial).captures["client"]
        flow = capture.flows.loc[capture.flows.unique_bytes.idxmax()]
        assert flow.start_s < 0
        assert capture.series.time_s.max() <= start_s + 3
        assert flow.retransmitted_packets == pytest.approx(trial.retransmissions, abs=1)
        assert flow.throughput_bps == pytest.approx(flow.acked_bytes * 8 / 3, rel=0.002)
        assert 0 <= trial.received_bytes - flow.acked_bytes < flow.max_outstanding_bytes
        for series in (capture.series, capture.full_series()):
            first_s = series.query("flow == @flow.flow").time_s.min()
            assert first_s == pytest.approx(start_s, abs=0.005)


def test_another_trials_analysis_does_not_pass_for_a_deleted_captures(cli):
    results = measure(write(SMALL), "capture=all", "repeat=2", "flows.0.tool=iperf3")
    first, second = (raw(results, trial, "client").with_name("derived") for trial in (1, 2))
    for capture in results.path.glob("trials/*/hosts/*/raw/capture.pcap"):
        capture.unlink()
    cli("report", "out")
    assert "not captured at the sender" not in Path("out/report.html").read_text()
    shutil.copytree(second, first, dirs_exist_ok=True)
    cli("report", "out")
    assert "trials/000001/hosts/client/derived" in Path("out/report.html").read_text()
    assert labctl.load("out").trial(1).captures == {}
