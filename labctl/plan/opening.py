"""When each flow opens its connections: before the trial's start, while the paths are idle.

A handshake that meets a full queue may be lost again and again. A flow with a size is the
exception, since opening its connections is part of what it measures.
"""

import math

from labctl.plan.flow import Flow
from labctl.plan.trial import Link, Setup

_LAUNCH_S, _LAUNCH_A_STREAM_S = 0.5, 0.002
_HANDSHAKE_BYTES, _GAP_IN_HANDSHAKES = 40, 4
_FIRST_RETRY_S = {"tcp": 1.0, "sctp": 3.0, "udp": 1.0, "quic": 1.0}
_TIMER_ROUNDING = 1.15
_CHANCE_OF_A_LATE_START, _MOST_RETRIES = 1e-5, 6


def handshake_gap_s(link: Link) -> float:
    """Handshakes that are this far apart do not queue."""
    return _GAP_IN_HANDSHAKES * link.wire_s(link.ip_header + _HANDSHAKE_BYTES)


def opening_times(
    setup: Setup, rtts_s: list[float] | None = None, launch_s: float | None = None
) -> list[float]:
    """By flow, from the trial's start. `rtts_s` is by link, and by default as asked for."""
    rtts_s = rtts_s or [(link.rtt_s or 0) + setup.longest_added_rtt_s(link) for link in setup.links]
    gap_s = max(map(handshake_gap_s, setup.links))
    streams = sum(flow.streams for flow in setup.flows)
    launch_s = launch_s + _LAUNCH_A_STREAM_S * streams if launch_s else _LAUNCH_S
    times, taken_s, lead_s = {}, 0.0, 0.0
    for flow in setup.flows:
        handshake = flow.driver.handshake(flow)
        if handshake.round_trips:
            times[flow.index] = taken_s
            taken_s += gap_s * handshake.packets
            lead_s = max(lead_s, taken_s + launch_s + _opening_s(setup, flow, rtts_s[flow.via[0]]))
    return [
        max(round(times[flow.index] - lead_s, 6), flow.start_s - flow.driver.longest_wait_s)
        if flow.index in times
        else flow.start_s
        for flow in setup.flows
    ]


def _opening_s(setup: Setup, flow: Flow, rtt_s: float) -> float:
    link = setup.links[flow.via[0]]
    handshake = flow.driver.handshake(flow)
    retry_s = _TIMER_ROUNDING * max(_FIRST_RETRY_S[flow.protocol], 3 * rtt_s)
    waits_s = (2.0 ** _retries(setup, flow, link) - 1) * retry_s
    if handshake.is_serial:
        waits_s += 3 * handshake.packets * link.round_trip_loss * retry_s
    return waits_s + 1.1 * (handshake.round_trips + 1) * rtt_s


def _retries(setup: Setup, flow: Flow, link: Link) -> int:
    """That a handshake may need, for random loss and for a queue too short for them all."""
    loss, packets = link.round_trip_loss, flow.driver.handshake(flow).packets
    for_loss = math.log(_CHANCE_OF_A_LATE_START / packets, loss) if loss else 0
    queues = filter(None, (link.buffer_packets, setup.txqueuelen(flow.sender)))
    at_once = sum(f.driver.handshake(f).packets for f in setup.flows if flow.via[0] in f.via)
    for_room = (at_once - 1) // min(queues, default=at_once)
    return min(int(for_loss) + for_room, _MOST_RETRIES)
