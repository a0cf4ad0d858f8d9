"""Follows the qlog files in a folder as they grow, and keeps a row for every 10 ms of each.

A qlog takes a third as many bytes as the traffic that it describes, so what has been read is
given back to the file system at once.
"""

import ctypes
import json
import os
import re
import select
import time
from contextlib import suppress

COLUMNS = "file,time_s,cwnd_bytes,rtt_s,lost_packets"
LOOK_S, ROW_MS, CHUNK_BYTES = 0.05, 10, 1 << 22
INITIAL_RTT_S = 0.333  # RFC 9002's
PUNCH_HOLE = 3
WANTED = re.compile(rb"metrics_updated|packet_lost")


class Log:
    def __init__(self, path: str, rtt_unit_s: float) -> None:
        self._file, self._read, self._unfinished = os.open(path, os.O_RDWR), 0, b""
        self._metrics = {}  # type: dict[str, float]
        self._lost, self._rtt_unit_s, self._has_rtt = 0, rtt_unit_s, False
        self.rows = []  # type: list[tuple[float, float, float, int]]
        self.zero_s = float("inf")
        """When its own clock began, by ours. No event is read before it has happened."""

    def look(self) -> bool:
        """Returns whether there may be more."""
        chunk = os.pread(self._file, CHUNK_BYTES, self._read)
        now_s = time.monotonic()
        if not chunk:
            return False
        self._read += len(chunk)
        span = ctypes.c_int64(0), ctypes.c_int64(self._read)
        ctypes.CDLL(None).fallocate64(self._file, PUNCH_HOLE, *span)
        *records, unfinished = (self._unfinished + chunk).split(b"\n")
        self._unfinished = unfinished[-CHUNK_BYTES:]
        for record in filter(WANTED.search, records):
            with suppress(ValueError, LookupError, TypeError, AttributeError):  # not an event
                self._take(json.loads(record.lstrip(b"\x1e").decode()))
        if self.rows:
            self.zero_s = min(self.zero_s, now_s - self.rows[-1][0] / 1000)
        return len(chunk) == CHUNK_BYTES

    def _take(self, event: "dict[str, object]") -> None:
        time_ms, name, data = float(str(event["time"])), str(event["name"]), event["data"]
        if name.endswith("packet_lost"):
            self._lost += 1
        elif name.endswith("metrics_updated") and isinstance(data, dict):
            # An event may hold only what has changed.
            self._metrics.update((key, value) for key, value in data.items() if value is not None)
        else:
            return
        # Until a round trip has been measured, the smoothed one is a guess.
        rtt_s = float(self._metrics.get("smoothed_rtt", 0)) * self._rtt_unit_s
        is_guess = self._metrics.get("latest_rtt") == 0 or abs(rtt_s - INITIAL_RTT_S) < 1e-6
        self._has_rtt = self._has_rtt or (rtt_s > 0 and not is_guess)
        cwnd = float(self._metrics.get("congestion_window", 0))
        row = time_ms, cwnd, rtt_s if self._has_rtt else 0, self._lost
        if self.rows and self.rows[-1][0] // ROW_MS == time_ms // ROW_MS:
            self.rows.pop()
        self.rows.append(row)


def follow(folder: str, orders: int, output: str, rtt_unit_s: float) -> None:
    """Until the pipe `orders` gives the trial's start on the monotonic clock, or is closed."""
    logs = {}  # type: dict[str, Log]
    is_over = False
    while not is_over:
        is_over = bool(select.select([orders], [], [], LOOK_S)[0])
        for entry in os.scandir(folder):
            if entry.name not in logs and entry.is_file():
                logs[entry.name] = Log(entry.path, rtt_unit_s)
        for log in logs.values():
            while log.look():
                pass
    start_s = float(os.read(orders, 100) or 0)
    with open(output, "w") as file:
        print(COLUMNS, file=file)
        for number, log in enumerate(logs.values()):
            for time_ms, cwnd, rtt_s, lost in log.rows:
                time_s = log.zero_s - start_s + time_ms / 1000
                print(f"{number},{time_s:.4f},{cwnd:.0f},{rtt_s:.6f},{lost}", file=file)
