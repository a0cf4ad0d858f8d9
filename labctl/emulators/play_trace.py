"""Sends the filler that holds a bottleneck to a trace, from the trial's start until it is stopped.

Usage: play_trace.py DEVICE TRACE DURATION. When it is stopped, it prints how late it has been.

It runs on the hosts, so it needs only the standard library of Python 3.6.
"""

import array
import binascii
import ctypes
import os
import signal
import socket
import struct
import sys
import time
import zlib

READY = "ready"
ETHERTYPE = 0x88B5  # for local experiments
LARGEST_FILLER, SMALLEST_FILLER, UNSEEN_FRAMING = 32000, 100, 24
FIRST_BAND = 0x30001
STEP_NS, MOST_STEPS_AHEAD = 1_000_000, 20
TFD_TIMER_ABSTIME = 1
T0_FILE = "raw/t0"


def trials_start() -> float:
    """On the monotonic clock."""
    while True:
        if os.path.exists(T0_FILE):  # noqa: PTH110 (pathlib is slow to import)
            with open(T0_FILE) as file:  # noqa: PTH123
                text = file.read()
            if text.endswith("\n"):
                return time.monotonic() + int(text) / 1e9 - time.time()
        time.sleep(0.02)


def step_timer(first_s: float) -> int:
    """Reading it both sleeps and counts the steps that have begun, in one system call."""
    libc = ctypes.CDLL(None, use_errno=True)
    timer = int(libc.timerfd_create(time.CLOCK_MONOTONIC, 0))
    times = struct.pack("4l", 0, STEP_NS, *divmod(round(first_s * 1e9), 10**9))
    if libc.timerfd_settime(timer, TFD_TIMER_ABSTIME, times, None):
        sys.exit(f"no timer: {os.strerror(ctypes.get_errno())}")
    return timer


def main() -> None:
    device, duration = sys.argv[1], float(sys.argv[3])
    with open(sys.argv[2]) as file:  # noqa: PTH123
        steps = array.array("I", zlib.decompress(binascii.a2b_base64(file.read())))
    if sys.byteorder == "big":
        steps.byteswap()
    link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    link.setsockopt(socket.SOL_SOCKET, socket.SO_PRIORITY, FIRST_BAND)
    link.bind((device, ETHERTYPE))
    filler, whole = memoryview(bytes(LARGEST_FILLER)), max(steps)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    print(READY, file=sys.stderr, flush=True)
    timer = step_timer(trials_start())
    begun = filled = owed = most_late = 0
    try:
        while True:
            ticks = struct.unpack("Q", os.read(timer, 8))[0]
            if begun * STEP_NS < duration * 1e9:
                most_late = max(most_late, ticks - 1)
            begun += ticks
            # Nothing passes in an empty step, so the next one's filler can follow it at once.
            while filled < begun or (
                filled < begun + MOST_STEPS_AHEAD and not steps[(filled - 1) % len(steps)]
            ):
                owed += whole - steps[filled % len(steps)]
                filled += 1
            while owed >= SMALLEST_FILLER:
                owed -= link.send(filler[: min(owed, LARGEST_FILLER) - UNSEEN_FRAMING])
                owed -= UNSEEN_FRAMING
    except SystemExit:
        print(f"late_s={most_late * STEP_NS / 1e9}")


if __name__ == "__main__":
    main()
