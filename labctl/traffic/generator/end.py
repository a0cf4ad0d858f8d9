"""What both ends of every flow have: a job, a clock, sockets and threads."""

import socket
import struct
import sys
import threading
import time

MYPY = False
if MYPY:  # typing is slow to import
    from collections.abc import Callable

SCTP = 132
SCTP_INITMSG, SCTP_RECVRCVINFO, SCTP_BINDX_ADD = 2, 32, 100
IP_BIND_ADDRESS_NO_PORT = 24
WATCH_S = 0.01
MOST_AT_ONCE = 2000  # short flows
STOP_SKEW_S = 0.25  # by which the other end may stop first


class Order:
    """The command line, in seconds, bytes and bit/s."""

    def __init__(self, words: "list[str]") -> None:
        given = dict(word.split("=", 1) for word in words)
        self.protocol = given["protocol"]
        self.local = given["local"].split(",")
        self.peer, self.port = given["peer"], int(given["port"])
        self.start, self.duration = float(given["start"]), float(given["duration"])
        self.opens, self.gap = float(given["opens"]), float(given["gap"])
        self.interval = float(given["interval"])
        self.first_tick, self.last_tick = map(int, given["ticks"].split("-"))
        self.streams, self.message = int(given["streams"]), int(given["message"])
        self.size, self.count = int(given.get("size", 0)), int(given.get("count", 1))
        self.window, self.algorithm = int(given.get("window", 0)), given.get("algorithm")
        self.rates = [int(rate) for rate in given.get("rates", "0,0").split(",")]
        self.period = float(given.get("period", 0))
        self.watches, self.stops = "watch" in given, "stops" in given
        self.look_gap, self.pacing = float(given.get("look_gap", 0)), int(given.get("pacing", 0))
        self.on, self.off = float(given.get("on", 0)), float(given.get("off", 0))
        self.every, self.until = float(given.get("every", 0)), float(given.get("until", 0))
        self.request, self.pause = int(given.get("request", 0)), float(given.get("pause", 0))
        self.most, self.seed = int(given.get("most", sys.maxsize)), int(given.get("seed", 0))
        self.percentiles = [int(word) for word in _listed(given, "percentiles")]
        self.table_bytes = [int(word) for word in _listed(given, "table_bytes")]
        self.table_shares = [float(word) for word in _listed(given, "table_shares")]
        self.is_interpolated = "interpolated" in given


def _listed(given: "dict[str, str]", key: str) -> "list[str]":
    return given[key].split(",") if key in given else []


class End:
    def __init__(self, job: Order) -> None:
        self.job, self.zero = job, 0.0
        self.lock = threading.Lock()
        self.completed_at, self.failure = 0.0, ""
        self.over = threading.Event()

    def run(self) -> None:
        raise NotImplementedError

    def sample(self) -> "dict[str, object]":
        raise NotImplementedError

    def summary(self) -> "dict[str, object]":
        raise NotImplementedError

    def round_trip_us(self, turn: int) -> int:
        """Of the connection whose turn it is; 0 if that has nothing in flight."""
        return 0

    def transfers(self, end_s: float) -> "list[dict[str, object]]":
        """Those that this end timed."""
        return []

    def now(self) -> float:
        return time.monotonic() - self.zero

    def wait_until(self, due: float) -> None:
        while not self.over.is_set() and self.now() < due:
            self.over.wait(due - self.now())

    def complete(self) -> None:
        with self.lock:
            self.completed_at = self.now()
        self.over.set()

    def spawn(self, work: "Callable[..., None]", *arguments: object) -> threading.Thread:
        def guarded() -> None:
            try:
                work(*arguments)
            except Exception as error:  # noqa: BLE001 (the main thread reports it)
                end_s = self.job.duration - (STOP_SKEW_S if self.job.stops else 0)
                if not self.completed_at and self.now() < end_s:
                    self.failure = self.failure or f"{self.job.protocol}: {error}"
                    self.over.set()

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def open(self, port: int, buffer_option: int) -> socket.socket:
        """Bound to the test addresses alone: SCTP would otherwise offer the management ones."""
        job = self.job
        family = socket.AF_INET6 if ":" in job.peer else socket.AF_INET
        kind = socket.SOCK_DGRAM if job.protocol == "udp" else socket.SOCK_STREAM
        link = socket.socket(family, kind, SCTP if job.protocol == "sctp" else 0)
        if job.window:
            link.setsockopt(socket.SOL_SOCKET, buffer_option, job.window)
        if port and job.protocol == "tcp":
            link.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        elif job.every:  # so that a socket that awaits its time holds no port
            link.setsockopt(socket.IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1)
        link.bind((job.local[0].encode(), port))  # as bytes, which need no codec loaded
        if job.protocol == "sctp":
            link.setsockopt(SCTP, SCTP_INITMSG, struct.pack("=HH4x", job.streams, job.streams))
            link.setsockopt(SCTP, SCTP_RECVRCVINFO, 1)
            for address in job.local[1:]:
                link.setsockopt(SCTP, SCTP_BINDX_ADD, _sockaddr(family, address))
        return link


class Receiver(End):
    """It can watch for the longest time in which nothing is delivered."""

    def __init__(self, job: Order) -> None:
        super().__init__(job)
        self.progress_at = self.outage = 0.0

    def received(self) -> int:
        raise NotImplementedError

    def sample(self) -> "dict[str, object]":
        return {"bytes": self.received()}

    def summary(self) -> "dict[str, object]":
        return {"outage_s": f"{self.outage:.3f}"} if self.progress_at else {}

    def watch(self) -> None:
        before = 0
        while self.job.watches and not self.over.wait(WATCH_S):
            with self.lock:
                received, now = self.received(), self.now()
                if self.progress_at:
                    self.outage = max(self.outage, now - self.progress_at)
                if received > before:
                    before, self.progress_at = received, now


def _sockaddr(family: int, address: str) -> bytes:
    """With port 0, which stands for the socket's own."""
    layout = "=H6x16s4x" if family == socket.AF_INET6 else "=H2x4s8x"
    return struct.pack(layout, family, socket.inet_pton(family, address))
