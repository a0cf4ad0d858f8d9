"""How much traffic and disk a trial will take, at most."""

from labctl.plan.trial import ETHERNET_FRAMING, Setup, Trial

_UNKNOWN_RATE_BPS = 10**9
_FIXED_BYTES_PER_HOST = 110_000
_BYTES_PER_SAMPLE = 350
# A data packet's record, and half of an ACK's.
_CAPTURE_BYTES_PER_PACKET = 112 + 82 // 2


def wire_bytes(setup: Setup) -> float:
    """With the bottleneck full throughout."""
    return (
        (setup.link.rate_bps or setup.link.access_bps or _UNKNOWN_RATE_BPS) / 8 * setup.duration_s
    )


def data_packets(setup: Setup) -> float:
    return wire_bytes(setup) / (setup.link.packet_bytes + ETHERNET_FRAMING)


def disk_bytes(trial: Trial) -> float:
    setup = trial.setup
    samples = sum(flow.streams for flow in setup.flows) * setup.duration_s / setup.interval_s
    return (
        _FIXED_BYTES_PER_HOST * (len(setup.endpoints) + 1)
        + _BYTES_PER_SAMPLE * samples
        + _CAPTURE_BYTES_PER_PACKET * data_packets(setup) * trial.capture
    )
