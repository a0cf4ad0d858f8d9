"""QUIC in the virtual lab, against arithmetic."""

import os
import shutil
import subprocess

import pytest
from lab_runs import during, measure
from support import ROOT, write

pytestmark = pytest.mark.lab

EXPERIMENT = """\
duration: 6s
warmup: 2s
interval: 0.25s
path: {rate: 5Mbit, rtt: 40ms, buffer: 1bdp}
flows:
  - {from: near, to: server, protocol: quic, algorithm: reno}
"""
BDP_BYTES = 5e6 * 0.04 / 8
# A packet of 1,500 bytes has 28 of IP and UDP, and 43 of ngtcp2's header, frame and tag.
NGTCP2_BPS = 5e6 * 1429 / 1538


def test_reno_fills_the_link_and_its_window_saws_between_one_bdp_and_two():
    results = measure(write(EXPERIMENT), "capture=all")
    (flow,), steady = results.flows.itertuples(), during(results, 2, 6)
    # After each loss its window is just under one BDP, and the link idles for a moment.
    assert steady.goodput_bps.median() == pytest.approx(NGTCP2_BPS, rel=0.01)
    assert 0.95 * NGTCP2_BPS < flow.steady_goodput_bps < NGTCP2_BPS
    assert flow.received_bytes / flow.wire_bytes == pytest.approx(1429 / 1500, rel=0.02)
    assert steady.cwnd_bytes.min() == pytest.approx(BDP_BYTES, rel=0.2)
    assert steady.cwnd_bytes.max() == pytest.approx(2 * BDP_BYTES, rel=0.15)
    assert 0.04 <= steady.rtt_s.min() < flow.rtt_p50_s < steady.rtt_s.max() <= 0.083
    assert flow.retransmissions == pytest.approx(results.trials.queue_drops[0], abs=2)


def test_a_late_file_goes_back_over_ipv6_beside_tcp():
    flows = "[{from: near, to: server, pace: 1Mbit}, {from: server, to: near, protocol: quic, "
    flows += "size: 500kB, start: 1s}]"
    results = measure(write(EXPERIMENT), f"flows={flows}", "ip=6", "duration=3s")
    quic = results.flows.iloc[1]
    assert (quic.direction, quic.algorithm, quic.received_bytes) == ("back", "cubic", 500_000)
    sending_s = 500_000 * 8 / (5e6 * 1409 / 1538)
    # Two round trips pass before the first byte, and a few in slow start.
    assert sending_s + 2 * 0.04 < quic.completion_s < sending_s + 7 * 0.04


def test_bbr_replays_though_ngtcp2_asks_the_processor_for_random_numbers():
    changes = "flows.0.algorithm=bbr", "duration=3s", "warmup=0s"
    first, again = (measure(write(EXPERIMENT), *changes, out=out) for out in ("first", "again"))
    assert first.intervals.drop(columns="run", errors="ignore").equals(
        again.intervals.drop(columns="run", errors="ignore")
    )
    # Reno and CUBIC fill their window, which gives 1.0. Every version of BBR paces, and does not.
    steady = during(first, 1, 3)
    in_flight_bytes = 5e6 / 8 * steady.rtt_s
    assert (steady.cwnd_bytes / in_flight_bytes).median() > 1.2


@pytest.mark.quinn
@pytest.mark.parametrize("algorithm", ["cubic", "bbr"])
def test_another_stack_runs_from_its_file_alone(tmp_path_factory, algorithm):
    target = os.environ.get("CARGO_TARGET_DIR") or tmp_path_factory.getbasetemp() / "target"
    build = ["cargo", "build", "-j1", "--release", "--locked", "--target-dir", target]
    subprocess.run(["nice", *build], cwd=ROOT / "examples/quinn-perf", check=True)
    shutil.copy(f"{target}/release/quinn-perf", write("", "programs/quinn/quinn-perf"))
    shutil.copy(ROOT / "examples/programs/quinn.yaml", "programs")
    results = measure(write(EXPERIMENT), "flows.0.tool=quinn", f"flows.0.algorithm={algorithm}")
    (flow,) = results.flows.itertuples()
    assert 0.9 * NGTCP2_BPS < flow.steady_goodput_bps < 5e6 * 1472 / 1538
    assert 0.04 < flow.rtt_p50_s < 0.085
    assert during(results, 2, 6).cwnd_bytes.median() > BDP_BYTES


def test_an_outage_at_the_end_is_not_taken_for_a_hang():
    write("0s,5Mbit\n1.6s,0\n", "link.csv")
    results = measure(write(EXPERIMENT), "path.rate={trace: link.csv}", "warmup=0s", "duration=5s")
    assert during(results, 2, 5).received_bytes.sum() == 0 < results.trials.received_bytes[0]
