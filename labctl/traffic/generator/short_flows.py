"""The two ends of short flows, which arrive at random and overlap.

Each has a connection and a thread at both ends. The receiver closes when it has read the last
byte, and the flow is timed until the sender hears of that. As with a web server, TIME_WAIT then
falls to the listening end, where it holds no port.
"""

import resource
import socket
import threading

from . import counters, sized
from .connections import ConnectionSender
from .draws import Draws
from .end import MOST_AT_ONCE, End, Order, Receiver

SPARE_THREADS, STACK_BYTES = 8, 1 << 18

MYPY = False
if MYPY:  # typing is slow to import
    from collections.abc import Callable


class Crew:
    """Threads that all do the same work, and of which a few are always free."""

    def __init__(self, end: End, work: "Callable[[], None]") -> None:
        self.end, self.work, self.lock = end, work, threading.Lock()
        self.size = self.busy = 0
        threading.stack_size(STACK_BYTES)
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    def count_busy(self, change: int) -> None:
        with self.lock:
            self.busy += change
            lacking = max(0, min(self.busy + SPARE_THREADS, MOST_AT_ONCE) - self.size)
            self.size += lacking
        for _ in range(lacking):
            self.end.spawn(self.work)


class Progress:
    """Completes an end when its flows have, unless more might arrive until the trial's end."""

    def __init__(self, end: End, flows: int) -> None:
        self.end, self.left, self.all_done = end, flows, threading.Event()
        self.not_before = 0 if flows == end.job.most else end.job.until

    def count_one(self) -> None:
        with self.end.lock:
            self.left -= 1
            if not self.left:
                self.all_done.set()

    def await_all(self) -> None:
        self.all_done.wait()
        self.end.wait_until(self.not_before)
        if self.not_before < self.end.job.duration:
            self.end.complete()
        else:
            self.end.over.wait()


class ShortFlowSender(ConnectionSender):
    def __init__(self, job: Order) -> None:
        super().__init__(job)
        self.arrivals = Draws(job).arrivals()
        self.unclaimed = iter(range(len(self.arrivals)))
        self.began, self.ended = {}, {}  # type: (dict[int, float], dict[int, float])
        self.crew, self.progress = Crew(self, self._work), Progress(self, len(self.arrivals))

    def run(self) -> None:
        self.crew.count_busy(0)
        self.progress.await_all()

    def _work(self) -> None:
        for number in self.unclaimed:
            due, size = self.arrivals[number]
            link = self.new_link()  # left open if it fails, since it may yet be sampled
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.wait_until(due)
            self.crew.count_busy(1)
            self.began[number] = self.now()
            self.connect(link)
            sized.send(link, size, size)
            link.recv(1)
            self.ended[number] = self.now()
            self.close([link])
            self.crew.count_busy(-1)
            self.progress.count_one()

    def transfers(self, end_s: float) -> "list[dict[str, object]]":
        """One that was never launched is there too, as late as can be."""
        found = []  # type: list[dict[str, object]]
        # The threads go on meanwhile.
        ended = {number: time_s for number, time_s in self.ended.copy().items() if time_s <= end_s}
        for number, (due, size) in enumerate(self.arrivals):
            began = min(self.began.get(number, end_s), end_s)
            found.append({"start_s": f"{began:.6f}", "bytes": size, "late_s": f"{began - due:.6f}"})
            if number in ended:
                found[-1]["took_s"] = f"{ended[number] - began:.6f}"
        return found


class ShortFlowReceiver(Receiver):
    def __init__(self, job: Order) -> None:
        super().__init__(job)
        self.listener = self.open(job.port, socket.SO_RCVBUF)
        self.listener.listen(2 * MOST_AT_ONCE)
        self.reading = set()  # type: set[socket.socket]
        self.counted = 0
        self.crew = Crew(self, self._work)
        self.progress = Progress(self, len(Draws(job).arrivals()))

    def run(self) -> None:
        self.spawn(self.watch)
        self.crew.count_busy(0)
        self.progress.await_all()

    def _work(self) -> None:
        while True:
            link, _ = self.listener.accept()
            with self.lock:
                self.reading.add(link)
            self.crew.count_busy(1)
            start = link.recv(sized.HEADER_BYTES)
            size = sized.size_in(start)
            sized.discard(link, size - len(start))
            with self.lock:
                self.reading.remove(link)
                self.counted += size
            link.close()
            self.crew.count_busy(-1)
            self.progress.count_one()

    def received(self) -> int:
        return self.counted + sum(map(counters.tcp_received, self.reading))

    def summary(self) -> "dict[str, object]":
        buffer = self.listener.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
        return dict(super().summary(), buffer=buffer)
