"""A rate that is constant, or a sine that starts at its mean and rises."""

import math

_LONGEST_STEP_S, _SHORTEST_STEP_S, _DATAGRAMS_A_STEP = 0.002, 0.0002, 16


def bytes_due(low_bps: int, high_bps: int, period_s: float, elapsed_s: float) -> float:
    bits = (low_bps + high_bps) / 2 * elapsed_s
    if period_s:
        radians_per_s = 2 * math.pi / period_s
        bits += (high_bps - low_bps) / 2 * (1 - math.cos(radians_per_s * elapsed_s)) / radians_per_s
    return bits / 8


def time_on_s(elapsed_s: float, on_s: float, off_s: float) -> float:
    """How much of that time a sender that rests has not been resting."""
    if not on_s:
        return elapsed_s
    rounds, within_s = divmod(elapsed_s, on_s + off_s)
    return rounds * on_s + min(within_s, on_s)


def step_s(high_bps: int, datagram_bytes: int) -> float:
    """How often the sender wakes to send what is due."""
    wanted_s = _DATAGRAMS_A_STEP * datagram_bytes * 8 / high_bps
    return max(_SHORTEST_STEP_S, min(wanted_s, _LONGEST_STEP_S))
