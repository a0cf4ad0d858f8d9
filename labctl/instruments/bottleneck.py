"""Samples of a netem bottleneck: whether packets were waiting, and how much it had carried."""

import math
from pathlib import Path
from typing import NamedTuple

from labctl.emulators import qdiscs
from labctl.emulators.netem import UNSEEN_FRAMING
from labctl.errors import TrialError
from labctl.shell import command
from labctl.spec.topology import Emulation

_MOST_SAMPLES = 200
_LEAST_SLOT_S = 0.005  # any closer, and tc would fall behind and take several at once
_GOLDEN_RATIO = 0.6180339887


class QueueSample(NamedTuple):
    time_s: float
    wire_bytes: int
    """So far."""
    queued_packets: int
    dropped_packets: int = 0
    marked_packets: int = 0
    """Both so far."""


class QueueTotals(NamedTuple):
    """Of a whole trial."""

    dropped_packets: int
    marked_packets: int


def go(path: Emulation, span_s: float) -> list[str]:
    count = min(_MOST_SAMPLES, math.ceil(span_s / _LEAST_SLOT_S))
    # Each at another point of its slot, so that they keep step with no periodic traffic.
    slots = [slot + (slot + 1) * _GOLDEN_RATIO % 1 for slot in range(count - 1)] + [count]
    times_ns = (round(slot / count * span_s * 1e9) for slot in slots)
    return [f"{command('sample_queue', path.bottleneck, *times_ns)} &"]


def read_samples(raw: Path, path: Emulation) -> list[QueueSample]:
    """Raises TrialError if any is missing."""
    file = raw / f"queue-{path.bottleneck}"
    counters = [each for each in qdiscs.read(file) if each.is_root]
    times_us = Path(f"{file}.times").read_text().split()
    if not counters or len(counters) != len(times_us):
        raise TrialError(f"{file.name} has {len(counters)} samples, for {len(times_us)} times")
    return [
        QueueSample(
            int(time_us) / 1e6,
            root.sent_bytes + root.sent_packets * UNSEEN_FRAMING,
            root.queued_packets,
        )
        for time_us, root in zip(times_us, counters, strict=True)
    ]
