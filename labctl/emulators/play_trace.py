"""Sends the filler that holds a bottleneck to a trace, from the trial's start until it is stopped.

Usage: play_trace.py DEVICE TRACE DURATION. When it is stopped, it prints how late it has been.

It runs on the hosts, so it needs only the standard library of Python 3.6.
"""

import array
import binascii
import itertools
import os
import signal
import socket
import sys
import time
import zlib

READY = "ready"
ETHERTYPE = 0x88B5  # for local experiments
LARGEST_FILLER, SMALLEST_FILLER, UNSEEN_FRAMING = 32000, 100, 24
FIRST_BAND = 0x30001
STEP_S, LONGEST_NAP_S = 0.001, 0.2
MOST_STEPS_AT_ONCE, AHEAD_S = 20, 0.01
T0_FILE = "raw/t0"

MYPY = False
if MYPY:  # typing is slow to import
    from collections.abc import Iterator, Sequence


def fillings(steps: "Sequence[int]", whole: int) -> "Iterator[tuple[float, float, int]]":
    """When filler may be sent, when it must be, and its bytes.

    Nothing passes in an empty step, so the filler of the next may be sent with its own.
    """
    size, first, ahead_s = 0, 0, 0.0
    for index in itertools.count():
        offered = steps[index % len(steps)]
        size += whole - offered
        if offered or index + 1 - first == MOST_STEPS_AT_ONCE:
            yield first * STEP_S - ahead_s, first * STEP_S, size
            size, first, ahead_s = 0, index + 1, 0 if offered else AHEAD_S


def trials_start() -> float:
    """On the monotonic clock."""
    while True:
        if os.path.exists(T0_FILE):  # noqa: PTH110 (pathlib is slow to import)
            with open(T0_FILE) as file:  # noqa: PTH123
                text = file.read()
            if text.endswith("\n"):
                return time.monotonic() + int(text) / 1e9 - time.time()
        time.sleep(0.02)


def main() -> None:
    device, duration = sys.argv[1], float(sys.argv[3])
    with open(sys.argv[2]) as file:  # noqa: PTH123
        steps = array.array("I", zlib.decompress(binascii.a2b_base64(file.read())))
    if sys.byteorder == "big":
        steps.byteswap()
    link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    link.setsockopt(socket.SOL_SOCKET, socket.SO_PRIORITY, FIRST_BAND)
    link.bind((device, ETHERTYPE))
    filler, due_times = memoryview(bytes(LARGEST_FILLER)), fillings(steps, whole=max(steps))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    print(READY, file=sys.stderr, flush=True)
    zero, owed, woken_s, late_s = trials_start(), 0, 0.0, 0.0
    try:
        for may_s, must_s, size in due_times:
            owed += size
            if owed < SMALLEST_FILLER and may_s - woken_s < LONGEST_NAP_S:
                continue
            woken_s = may_s
            left_s = zero + may_s - time.monotonic()
            while left_s > 0:
                time.sleep(min(left_s, LONGEST_NAP_S))  # a long one may overshoot
                left_s = zero + may_s - time.monotonic()
            if must_s < duration:
                late_s = max(late_s, may_s - left_s - must_s)
            while owed >= SMALLEST_FILLER:
                owed -= link.send(filler[: min(owed, LARGEST_FILLER) - UNSEEN_FRAMING])
                owed -= UNSEEN_FRAMING
    except SystemExit:
        print(f"late_s={late_s:.6f}")


if __name__ == "__main__":
    main()
