"""Flows that go either way, each against arithmetic."""

import re

import pytest
from lab_runs import during, measure
from support import plan_of, write

from labctl import InputError

PAYLOAD_BPS = 20e6 * 1448 / 1538
BOTH = """\
duration: 4s
interval: 0.5s
path: {rate: 20Mbit, rtt: 20ms}
flows:
  - {from: near, to: far}
  - {from: far, to: near}
"""


def directions(*flows, hosts="{}"):
    listed = ", ".join(f"{{from: {flow[0]}, to: {flow[1]}}}" for flow in flows)
    setup = plan_of(BOTH, f"flows=[{listed}]", f"hosts={hosts}").cells[0].setup
    return "".join("<" if setup.links[flow.via[0]].is_back else ">" for flow in setup.flows)


def test_sides_follow_from_the_first_flow_and_side_settles_the_rest():
    assert directions("ab", "ba", "bc", "dc") == "><<<"
    assert directions("ab", "cd") == ">>"
    assert directions("ab", "cd", "cb") == ">>>"
    assert directions("ab", "cd", "bc") == ">><"
    assert directions("ab", "cd", hosts="{c: {side: far}}") == "><"
    assert directions("ab", hosts="{b: {side: near}}") == "<"


@pytest.mark.parametrize("flows", [["aa"], ["ab", "bc", "ac"]])
def test_a_flow_that_would_not_cross_the_path_is_refused(flows):
    with pytest.raises(InputError, match="are both on the near side"):
        directions(*flows)


@pytest.mark.lab
def test_each_direction_has_the_whole_rate_to_itself():
    floods = (f"flows.{n}.{key}" for n in (0, 1) for key in ("protocol=udp", "rate=30Mbit"))
    results = measure(write(BOTH), *floods)
    assert results.flows.direction.tolist() == ["forward", "back"]
    rates = during(results, 1, 4).groupby("flow").goodput_bps.mean()
    assert rates.tolist() == pytest.approx([20e6 * 1472 / 1538] * 2, rel=0.002)
    assert results.trials.goodput_bps[0] == pytest.approx(results.flows.goodput_bps.sum(), rel=1e-3)
    assert results.flows.share.isna().all()


@pytest.mark.lab
@pytest.mark.parametrize("tool", ["iperf2", "iperf3", "builtin"])
def test_a_host_sends_and_receives_at_once_with_any_tool(tool):
    """With a window too small to fill a queue, a flow is as fast as alone, whichever way."""
    small = (f"flows.{n}.{key}" for n in (0, 1) for key in (f"tool={tool}", "window=32K"))
    results = measure(write(BOTH), *small, "path={rate: 100Mbit, rtt: 50ms}", "ping=true")
    there, back = during(results, 1, 4).groupby("flow").goodput_bps.mean()
    assert there == pytest.approx(back, rel=0.03)
    assert 32768 * 8 / 0.05 * 0.9 < there < 2 * 32768 * 8 / 0.05  # the kernel doubles the buffer
    assert results.flows.ping_rtt_s.tolist() == pytest.approx([0.05, 0.05], rel=0.05)


@pytest.mark.lab
def test_the_way_back_has_the_same_bottleneck_and_round_trip_and_no_random_loss():
    back = ("flows=[{from: far, to: near, window: 100K}]", "hosts.far.side=far")
    results = measure(write(BOTH), *back, "path.loss=1%", "path.buffer=400 packets")
    assert during(results, 1, 4).goodput_bps.mean() == pytest.approx(PAYLOAD_BPS, rel=0.005)
    assert results.flows.idle_rtt_s[0] == pytest.approx(0.02, rel=0.01)
    assert results.flows.retransmissions[0] == 0


@pytest.mark.lab
def test_events_and_captures_find_the_flow_that_goes_back():
    events = "events=[{at: 1s, drop: 2, flow: 1}, {at: 2s, rtt: 10ms}, {at: 3s, rate: 5Mbit}]"
    small = (f"flows.{n}.window=16K" for n in (0, 1))
    results = measure(write(BOTH), events, *small, "capture=all")
    assert results.flows.retransmissions.tolist() == [0, 2]
    assert during(results, 3.5, 4).query("flow == 0").goodput_bps.mean() < 5e6
    assert during(results, 2.5, 3).rtt_s.max() < 0.02
    captures = results.trial(1).captures
    assert [captures[host].flows.retransmitted_packets.sum() for host in ("near", "far")] == [0, 2]


@pytest.mark.lab
def test_the_findings_do_not_pass_a_sum_of_directions_off_as_a_faster_flow():
    there, back = "{from: near, to: far}", "{from: far, to: near}"
    loads = f"{{alone: {{flows: [{there}]}}, both: {{flows: [{there}, {back}]}}}}"
    results = measure(write(BOTH), "flows=$load.flows", f"matrix.load={loads}")
    text = " ".join(results.findings())
    assert "both ways at load both, and a trial's goodput is the sum" in text
    assert re.search("far side ranges from .* at load both to .* at load alone", text)
    assert "Of the flows' total: goodput ranges" in text
    assert "both directions together" in results.plot("goodput").get_suptitle()
    assert "Goodput of cubic by" in results.plot("goodput_bps", flow=0).get_suptitle()
