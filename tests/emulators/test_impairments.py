"""Extra RTTs, the way back, jitter, reordering, batches, bursts of loss and the policer.

Each is held against arithmetic in the virtual lab. Pings number and time single packets.
"""

import re
from itertools import groupby, pairwise
from statistics import fmean, stdev

import pytest
from lab_runs import during, measure, raw
from support import write

pytestmark = pytest.mark.lab

LIGHT = """\
duration: 3s
interval: 0.25s
path: {rate: 10Mbit, rtt: 40ms, buffer: 100 packets}
flows:
  - {from: a, to: b, protocol: udp, rate: 100kbit}
"""
UDP_SHARE, TCP_SHARE = 1472 / 1538, 1448 / 1538


def light(*overrides):
    return measure(write(LIGHT), *overrides)


def replies(results, trial=1):
    """Each ping's time of arrival, number and milliseconds, as they came."""
    said = (raw(results, trial, "a") / "load-ping-b").read_text()
    found = re.findall(r"^\[([\d.]+)\].*icmp_seq=(\d+).*time=([\d.]+)", said, re.M)
    return [(float(came), int(number), float(ms)) for came, number, ms in found]


def rates(results, start_s=1, end_s=3):
    return list(during(results, start_s, end_s).groupby(["trial", "flow"]).goodput_bps.mean())


@pytest.mark.parametrize("ip", [4, 6])
def test_extra_rtts_of_senders_and_receivers_add_up_and_hold_a_window_back(ip):
    pairs = ("a, to: x", "b, to: x", "b, to: y", "z, to: c")
    flows = ", ".join(f"{{from: {pair}, window: 16K}}" for pair in pairs)
    hosts = "{b: {extra_rtt: 60ms}, y: {extra_rtt: 20ms}, z: {extra_rtt: 20ms, side: far}}"
    results = light(f"flows=[{flows}]", f"hosts={hosts}", "path.rate=100Mbit", f"ip={ip}")
    rtts_s = [0.04, 0.1, 0.12, 0.06]
    assert list(results.flows.idle_rtt_s) == pytest.approx(rtts_s, abs=1e-4)
    windows = [rate * rtt_s for rate, rtt_s in zip(rates(results), rtts_s, strict=True)]
    assert windows == pytest.approx([windows[0]] * 4, rel=0.1)


def test_an_event_changes_the_paths_rtt_and_leaves_a_hosts_extra():
    events = "events=[{at: 1s, rtt: 10ms}]"
    results = light("hosts.a.extra_rtt=30ms", events, "ping=50ms")
    assert during(results, 1.5, 3).ping_rtt_s.mean() == pytest.approx(0.04, abs=5e-4)


def test_the_way_back_has_its_own_rate_buffer_and_loss():
    there, back = "from: a, to: b, rate: 11Mbit", "from: b, to: a, rate: 4.4Mbit"
    flows = f"flows=[{{{there}, protocol: udp}}, {{{back}, protocol: udp}}]"
    results = light(flows, "path.back={rate: 4Mbit, buffer: 20 packets, loss: 25%}", "ping=70ms")
    there, back = rates(results)
    assert there == pytest.approx(10e6 * UDP_SHARE, rel=0.01)
    assert back == pytest.approx(4e6 * UDP_SHARE * 0.75, rel=0.06)
    full_queues_s = 1538 * 8 * (99 / 10e6 + 19 / 4e6)  # a ping takes the last place
    waited_s = during(results, 1, 3).ping_rtt_s.mean() - 0.04
    assert waited_s == pytest.approx(full_queues_s, rel=0.06)
    assert list(results.flows.path_rate_bps) == [10e6, 4e6]


def test_a_narrow_way_back_holds_up_the_acks_of_a_flow_that_goes_there():
    results = light("flows=[{from: a, to: b}]", "path.back={rate: 100kbit, buffer: 10 packets}")
    # An ACK is 52 bytes with 38 of framing, and ten of them wait.
    waited_s = during(results, 2, 3).rtt_s.min() - 0.04
    assert waited_s > 0.8 * 10 * 90 * 8 / 100e3


def test_jitter_spreads_the_delay_evenly_and_never_reorders():
    results = light("path.jitter=$j", "matrix.j=[4ms, 20ms]", "ping=10ms", "duration=10s")
    times_ms = [ms for *_, ms in replies(results)]
    assert (min(times_ms), max(times_ms)) == pytest.approx((36, 44), abs=1.3)
    assert fmean(times_ms) == pytest.approx(40, abs=0.4)
    assert stdev(times_ms) == pytest.approx(4 / 3**0.5, rel=0.07)
    numbers = [number for _, number, _ in replies(results, 2)]
    assert numbers == list(range(1, len(numbers) + 1))


def test_reorder_holds_back_its_share_for_its_delay():
    ways = "matrix.way={there: {reorder: 10%}, back: {back: {reorder: {rate: 10%, delay: 35ms}}}}"
    paths = ways.replace("{reorder: 10%}", "{rate: 1Gbit, rtt: 80ms, reorder: 10%}")
    paths = paths.replace("{back: {re", "{rate: 1Gbit, rtt: 80ms, back: {re")
    results = light(paths, "path=$way", "ping=10ms", "duration=20s")
    for trial, delay_ms in ((1, 40), (2, 35)):
        came = replies(results, trial)
        late = [ms - 80 for *_, ms in came if ms > 81]
        assert late == pytest.approx([delay_ms] * len(late), abs=1)
        assert len(late) / len(came) == pytest.approx(0.1, abs=0.02)
        overtaken = sum(second[1] < first[1] for first, second in pairwise(came))
        assert overtaken > 0.85 * len(late)


def test_aggregation_releases_each_direction_in_batches_that_far_apart():
    ways = "matrix.back=[{aggregation: 0ms}, {}]", "path.back=$back"
    results = light("path.aggregation=50ms", *ways, "ping=10ms", "path.rtt=200ms")
    gaps_s = [second[0] - first[0] for first, second in pairwise(replies(results))][20:-20]
    between = [gap for gap in gaps_s if gap > 0.002]
    assert between == pytest.approx([0.05] * max(50, len(between)), abs=0.002)
    # A lone packet waits for a whole batch, in each direction that has them.
    assert list(results.flows.idle_rtt_s) == pytest.approx([0.25, 0.3], abs=0.001)


def test_bursts_of_loss_have_their_share_and_their_mean_length():
    silent = "flows.0.rate=2kbit", "flows.0.message=1000"
    results = light("path.loss={rate: 20%, burst: 5}", *silent, "ping=10ms", "duration=80s")
    answered = {number for _, number, _ in replies(results)}
    fates = [number in answered for number in range(1, max(answered))]
    bursts = [len(list(run)) for arrived, run in groupby(fates) if not arrived]
    assert sum(bursts) / len(fates) == pytest.approx(0.2, abs=0.04)
    assert fmean(bursts) == pytest.approx(5, rel=0.15)


def test_a_policer_passes_its_burst_and_then_its_rate_from_all_senders_with_no_queue():
    flood = "to: b, protocol: udp, rate: 4Mbit"
    flows = f"flows=[{{from: a, {flood}}}, {{from: c, {flood}}}]"
    results = light(flows, "path.policer={rate: 3Mbit, burst: 500kB}", "ping=20ms")
    assert sum(rates(results, 1.5, 3)) == pytest.approx(3e6 * UDP_SHARE, rel=0.05)
    pings_bits = 2 * 50 * 122 * 8 * 3
    wanted = (3e6 * (3 - 0.02) + 500e3 * 8 - pings_bits) / 8 * UDP_SHARE
    assert results.trials.received_bytes[0] == pytest.approx(wanted, rel=0.02)
    assert results.flows.ping_rtt_s[0] < 0.043
