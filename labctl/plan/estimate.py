"""How much traffic and disk a trial will take, at most."""

import math

from labctl.plan.flow import Flow
from labctl.plan.trial import ETHERNET_FRAMING, Setup, Trial

_UNKNOWN_RATE_BPS = 10**9
_FIXED_BYTES_PER_HOST = 110_000
_BYTES_PER_SAMPLE, _BYTES_PER_PING = 350, 90
_WIRE_BYTES_PER_BYTE = 1.1
_ROUND_TRIPS_A_FILE = 10
# A data packet's record, and half of an ACK's.
_CAPTURE_BYTES_PER_PACKET = 112 + 82 // 2


def wire_bytes(setup: Setup) -> float:
    """With each bottleneck full until its flows have no more to send."""
    total = 0.0
    for place, path in enumerate(setup.by_link):
        offered = sum(_offered_bytes(f, setup.duration_s) for f in path.flows if f.via[0] == place)
        total += min(offered * _WIRE_BYTES_PER_BYTE, _rate_bps(path) / 8 * setup.duration_s)
    return total


def traffic_s(setup: Setup) -> float:
    """How long the traffic lasts: `duration`, or a guess if every flow has a size."""
    if not setup.ends_by_size:
        return setup.duration_s
    rtt_s = setup.link.rtt_s or 0
    ready_s = max(flow.start_s + flow.count * _ROUND_TRIPS_A_FILE * rtt_s for flow in setup.flows)
    expected_s = ready_s + wire_bytes(setup) * 8 / _rate_bps(setup)
    return min(setup.duration_s, max([expected_s, *(event.at_s for event in setup.events)]))


def _rate_bps(setup: Setup) -> int:
    rates = [setup.link.rate_bps or setup.link.access_bps or _UNKNOWN_RATE_BPS]
    return max(rates + [event.rate_bps or 0 for event in setup.events])


def _offered_bytes(flow: Flow, duration_s: float) -> float:
    return flow.pace.high_bps / 8 * duration_s if flow.pace else flow.total_bytes or math.inf


def data_packets(setup: Setup) -> float:
    return wire_bytes(setup) / (setup.link.packet_bytes + ETHERNET_FRAMING)


def disk_bytes(trial: Trial) -> float:
    setup = trial.setup
    samples = sum(flow.streams for flow in setup.flows) * setup.duration_s / setup.interval_s
    return (
        _FIXED_BYTES_PER_HOST * (len(setup.endpoints) + 1)
        + _BYTES_PER_SAMPLE * samples
        + _BYTES_PER_PING * len(setup.pairs) * setup.duration_s / (setup.ping_s or math.inf)
        + (_CAPTURE_BYTES_PER_PACKET * data_packets(setup) if trial.capture else 0)
    )
