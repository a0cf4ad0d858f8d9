"""Paced, resting, stopping, short and request-response flows, over real sshd and in real time."""

import pytest
from real_time import BUSY_MACHINE, added_delay_s, last_sample_s
from support import write

pytestmark = pytest.mark.namespaces

SENDERS = """\
duration: 4s
interval: 0.25s
path: {rate: 50Mbit, rtt: 20ms}
flows:
  - {from: client1, to: server, pace: 5Mbit, stop: 3s, algorithm: cubic}
  - {from: client1, to: server, pace: 4Mbit, on: 1s, off: 1s, algorithm: cubic}
  - {from: client2, to: server, response: 5kB, pause: 80ms, count: 20}
  - {from: client2, to: server, every: 20ms, count: 100, size: {file: sizes.txt}}
"""


def test_each_kind_of_sender_does_on_hosts_what_it_does_in_the_lab(run, is_idle):
    write("1kB\n4kB\n", "sizes.txt")
    results = run(BUSY_MACHINE, text=SENDERS)
    paced, resting, asked, short = results.flows.itertuples()
    assert 0 < paced.goodput_bps < 5e6 * 1.1
    sending_s = last_sample_s(results, flow=1) - 2  # it rests twice
    assert 0 < resting.received_bytes * 8 < 4e6 * sending_s * 1.1
    assert (asked.finished_transfers, asked.received_bytes) == (20, 100_000)
    assert short.finished_transfers == 100
    assert short.received_bytes == results.completions.query("flow == 3").size_bytes.sum()
    # A request takes a round trip, and a short flow one more for its handshake.
    delay_s = added_delay_s(results, 0.02)
    quickest_s = results.completions.groupby("flow").completion_s.min()
    assert quickest_s[2] > delay_s
    assert quickest_s[3] > 2 * delay_s
    assert results.intervals.query("flow == 0").pacing_rate_bps.max() == 5e6
    assert paced.rtt_p50_s > delay_s
    if is_idle:
        assert paced.goodput_bps == pytest.approx(5e6, rel=0.1)
        assert resting.goodput_bps == pytest.approx(2e6, rel=0.1)
        assert 0.02 < asked.completion_p50_s < 0.04 < short.completion_p50_s < 0.07
        assert paced.rtt_p50_s > 0.02


def test_a_generator_that_cannot_keep_up_makes_no_valid_trial(run):
    flows = "flows=[{from: client1, to: server, every: 10us, count: 10000, size: 100}]"
    results = run(flows, "waive=[cpu]", "duration=2s", exit_code=1)
    assert "of flow 0's 10,000 transfers began late" in results.trials.reason[0]
    assert len(results.completions) == 10_000
