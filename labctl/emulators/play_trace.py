"""Sends the filler that holds a bottleneck to a trace, from the trial's start until it is stopped.

Usage: play_trace.py SOURCE TRACE DURATION [BOTTLENECK BUCKET_BYTES]

It sends through the device SOURCE. When it is stopped, it prints how late it has been.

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
FILLER = memoryview(bytes(LARGEST_FILLER))
FIRST_BAND = 0x30001
STEP_NS, MOST_STEPS_AHEAD = 1_000_000, 20
TFD_TIMER_ABSTIME = 1
T0_FILE = "raw/t0"


class Bucket:
    """The tokens of a shaper that has a large bucket, so that a late timer costs the link nothing.

    Tokens that are left once the shaper has run are chances that no packet used, and must go.
    """

    def __init__(self, device: str, size: int) -> None:
        folder = f"/sys/class/net/{device}/statistics"
        self.counters = [
            os.open(f"{folder}/rx_{name}", os.O_RDONLY) for name in ("bytes", "packets")
        ]
        self.size, self.tokens, self.passed = size, size, 0

    def begin(self) -> None:
        self.passed = self._passed()

    def drain(self, link: socket.socket, added: int) -> int:
        """Returns the bytes of filler that found the bucket empty after all, and still wait."""
        self._count(added)
        if self.tokens < SMALLEST_FILLER:
            return 0
        unsent = fill(link, self.tokens)
        self._count(0)
        waiting = max(self.tokens - unsent, 0)
        self.tokens -= waiting
        return waiting

    def _count(self, added: int) -> None:
        before, self.passed = self.passed, self._passed()
        left = min(self.tokens + added, self.size) - (self.passed - before)
        self.tokens = max(left, -LARGEST_FILLER)  # the shaper lends one packet's worth

    def _passed(self) -> int:
        size, packets = (int(os.pread(counter, 32, 0)) for counter in self.counters)
        return size + packets * UNSEEN_FRAMING


def fill(link: socket.socket, owed: int) -> int:
    """Returns what is too little to send."""
    while owed >= SMALLEST_FILLER:
        owed -= link.send(FILLER[: min(owed, LARGEST_FILLER) - UNSEEN_FRAMING]) + UNSEEN_FRAMING
    return owed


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
    whole = max(steps)
    bucket = Bucket(sys.argv[4], int(sys.argv[5])) if sys.argv[4:] else None
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    print(READY, file=sys.stderr, flush=True)
    timer = step_timer(trials_start())
    begun = filled = owed = most_late = 0
    try:
        while True:
            ticks = struct.unpack("Q", os.read(timer, 8))[0]
            if begun * STEP_NS < duration * 1e9:
                most_late = max(most_late, ticks - 1)
            if bucket and not begun:
                bucket.begin()
            begun += ticks
            # Nothing passes in an empty step, so the next one's filler can follow it at once.
            while filled < begun or (
                filled < begun + MOST_STEPS_AHEAD and not steps[(filled - 1) % len(steps)]
            ):
                owed += whole - steps[filled % len(steps)]
                filled += 1
            owed = fill(link, owed)
            if bucket:
                owed -= bucket.drain(link, ticks * whole)
    except SystemExit:
        print(f"late_s={most_late * STEP_NS / 1e9}")


if __name__ == "__main__":
    main()
