"""The validity check that holds a program's own count of bytes against the wire's."""

from collections.abc import Iterator

from labctl.measure.measurement import Measurement
from labctl.parts.check import Fault

_MOST_SHARE = 1.01  # TCP's payload is reckoned with timestamps, which a host may have turned off
_LEAST_SHARE = 0.8  # the rest may be its own headers, and packets that arrived twice
_HANDSHAKE_BYTES = 20_000


def own_count(trial: Measurement) -> Iterator[Fault]:
    """A program's own count of bytes agrees with what crossed the wire.

    The check fails if the program counted over 1% more than the payload that reached the receiver,
    or under 80% of that payload.

    What to do: have the program count all that its receiver got on the flow's port. If the program
    really sends so much twice, waive this check.
    """
    for figures in trial.flows:
        said, carried = figures.tool_bytes, figures.wire_payload_bytes
        if said is None or carried is None:
            continue
        claim = f"flow {figures.flow.index} has {said:,} bytes by {figures.flow.tool}'s own count"
        unread = _HANDSHAKE_BYTES + (0 if figures.completion_s else figures.in_flight_bytes)
        if said > carried * _MOST_SHARE:
            yield Fault(
                f"{claim}, but only {carried:,} crossed the wire",
                cure="have it count what its receiver got, on the flow's port",
            )
        elif said < (carried - unread) * _LEAST_SHARE:
            yield Fault(
                f"{claim}, but {carried:,} crossed the wire",
                cure="have it count all its bytes, or waive this if it sends so much twice",
            )
