"""How much traffic and disk a trial will take, at most."""

import math

from labctl.plan.flow import Flow
from labctl.plan.patterns import MAX_TRANSFERS, arrivals
from labctl.plan.trial import ETHERNET_FRAMING, Setup, Trial

_UNKNOWN_RATE_BPS = 10**9
_FIXED_BYTES_PER_HOST = 110_000
_BYTES_PER_SAMPLE, _BYTES_PER_PING = 350, 90
_BYTES_PER_TRANSFER, _LOOK_BYTES_PER_FLOW = 75, 14_000
_WIRE_BYTES_PER_BYTE = 1.1
_ROUND_TRIPS_A_FILE = 10
# A data packet's record, and half of an ACK's.
_CAPTURE_BYTES_PER_PACKET = 112 + 82 // 2


def wire_bytes(setup: Setup) -> float:
    """With each bottleneck full until its flows have no more to send."""
    total = 0.0
    for place, path in enumerate(setup.by_link):
        offered = sum(_offered_bytes(f, path) for f in path.flows if f.via[0] == place)
        total += min(offered * _WIRE_BYTES_PER_BYTE, _rate_bps(path) / 8 * setup.duration_s)
    return total


def traffic_s(setup: Setup) -> float:
    """How long the traffic lasts: `duration`, or a guess if every flow has a size."""
    if not setup.ends_by_size:
        return setup.duration_s
    rtt_s = setup.link.rtt_s or 0
    ready_s = max(
        flow.start_s + flow.count * _ROUND_TRIPS_A_FILE * rtt_s + _paced_s(flow)
        for flow in setup.flows
    )
    expected_s = ready_s + wire_bytes(setup) * 8 / _rate_bps(setup)
    return min(setup.duration_s, max([expected_s, *(event.at_s for event in setup.events)]))


def _rate_bps(setup: Setup) -> int:
    rates = [setup.link.rate_bps or setup.link.access_bps or _UNKNOWN_RATE_BPS]
    return max(rates + [event.rate_bps or 0 for event in setup.events])


def _paced_s(flow: Flow) -> float:
    return (flow.total_bytes or 0) * 8 / (flow.pacing_bps or math.inf)


def _offered_bytes(flow: Flow, path: Setup) -> float:
    if flow.sizes:
        return transfers(flow, path) * flow.sizes.mean_bytes
    seconds = flow.last_s(path.duration_s) - flow.start_s
    if flow.on_s and flow.off_s:
        seconds = min(seconds, math.ceil(seconds / (flow.on_s + flow.off_s)) * flow.on_s)
    return flow.total_bytes or (flow.own_rate_bps or _rate_bps(path)) / 8 * seconds


def transfers(flow: Flow, setup: Setup) -> float:
    """How many short flows or exchanges it will have."""
    if not (flow.request_bytes and flow.sizes):
        return arrivals(flow, setup.duration_s)
    path = setup.by_link[flow.via[0]] if setup.other_links else setup
    each_s = (path.link.rtt_s or 0) + flow.pause_s + flow.sizes.mean_bytes * 8 / _rate_bps(path)
    possible = flow.streams * (flow.last_s(setup.duration_s) - flow.start_s) / each_s
    return min(possible, flow.most_transfers or MAX_TRANSFERS)


def data_packets(setup: Setup) -> float:
    return wire_bytes(setup) / (setup.link.packet_bytes + ETHERNET_FRAMING)


def disk_bytes(trial: Trial) -> float:
    setup = trial.setup
    samples = sum(flow.streams for flow in setup.flows) * setup.duration_s / setup.interval_s
    return (
        _FIXED_BYTES_PER_HOST * (len(setup.endpoints) + 1)
        + _BYTES_PER_SAMPLE * samples
        # In the manifest, and beside the scripts.
        + 2 * sum(len(link.trace.steps) for link in setup.links if link.trace)
        + sum(_LOOK_BYTES_PER_FLOW + _BYTES_PER_TRANSFER * transfers(f, setup) for f in setup.flows)
        + _BYTES_PER_PING * len(setup.pairs) * setup.duration_s / (setup.ping_s or math.inf)
        + (_CAPTURE_BYTES_PER_PACKET * data_packets(setup) if trial.capture else 0)
    )
