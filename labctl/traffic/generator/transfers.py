"""The two ends of a TCP or SCTP flow: files one after another, or one without an end.

Each file gets new connections: TCP one a stream, SCTP one for all its streams. A file that does
not divide evenly among them leaves a remainder, and the value of a connection's bytes says how
much of that it carries. The receiver answers a connection's last byte with one of its own.
No connection sends until all are open, or the first would crowd out the others' handshakes.
"""

import socket
import sys
import threading
import time

from . import counters, sized
from .batch import Batch
from .connections import ConnectionSender
from .end import Order, Receiver


def connections(job: Order) -> int:
    return 1 if job.protocol == "sctp" else job.streams


class TransferSender(ConnectionSender):
    def __init__(self, job: Order) -> None:
        super().__init__(job)
        stripe, remainder = divmod(job.size, connections(job))
        self.stripes = [self._prepare(stripe, remainder)]
        self.stripes += [self._prepare(stripe, 0)] * (connections(job) - 1)
        self.all_open = threading.Barrier(connections(job), None if job.size else self._await_start)

    def _prepare(self, stripe: int, extra: int) -> "list[tuple[Batch, int]]":
        """Batches, and how many messages of each make a connection's share."""
        job = self.job
        whole, rest = divmod(stripe + extra, job.message)
        streams = job.streams if job.protocol == "sctp" else 0
        parts = [(job.message, whole if job.size else sys.maxsize), (rest, int(rest > 0))]
        return [(Batch(bytes([extra]) * size, streams), count) for size, count in parts if count]

    def run(self) -> None:
        self.wait_until(self.job.opens)
        self.late_s = self.now() - self.job.opens
        for _ in range(self.job.count):
            others = [self.spawn(self._send, place) for place in range(1, len(self.stripes))]
            self._send(0)
            for thread in others:
                thread.join()
            self.close(list(self.links))
        self.complete()

    def _await_start(self) -> None:
        """A flow without a size opens early, and its handshakes count for nothing."""
        with self.lock:
            self.before["resent"] = -sum(counters.of_sender(link)["resent"] for link in self.links)
        self.wait_until(self.job.start)
        self.late_s = self.now() - self.job.start

    def _send(self, place: int) -> None:
        link = self.new_link()
        if place:
            time.sleep(place * self.job.gap)
        self.connect(link)
        self.all_open.wait()
        self.carry(link, place)

    def carry(self, link: socket.socket, place: int) -> None:
        for batch, count in self.stripes[place]:
            while count:
                count -= batch.send(link, count)
        if self.job.protocol == "tcp":  # or the last, short packet would wait for an ACK
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not link.recv(1):
            raise ConnectionError("the receiver closed the connection early")


class TransferReceiver(Receiver):
    def __init__(self, job: Order) -> None:
        super().__init__(job)
        self.listener = self.open(job.port, socket.SO_RCVBUF)
        self.listener.listen(2 * job.streams)
        self.reading = []  # type: list[socket.socket]
        self.answered = []  # type: list[socket.socket]
        self.counted, self.files, self.buffer = [0] * job.streams, 0, 0
        if job.protocol == "sctp":
            self.batch = Batch(bytes(job.message), job.streams, sends=False)

    def run(self) -> None:
        self.spawn(self.watch)
        for _ in range(self.job.count):
            accepted = (self.listener.accept()[0] for _ in range(connections(self.job) - 1))
            others = [self.spawn(self.take, link) for link in accepted]
            last = self.listener.accept()[0]
            while len(self.answered) > 2 * connections(self.job):
                self.answered.pop(0).close()
            self.take(last)
            for thread in others:
                thread.join()
            self.files += 1
        self.complete()
        last.recv(1)  # the sender reads its counters before it closes

    def take(self, link: socket.socket) -> None:
        size = self.job.size // connections(self.job) or sys.maxsize
        (self._read_sctp if self.job.protocol == "sctp" else self._read_tcp)(link, size)
        link.send(b"\0")
        self.answered.append(link)

    def _read_tcp(self, link: socket.socket, size: int) -> None:
        with self.lock:
            self.reading.append(link)
        size += sum(link.recv(1, socket.MSG_PEEK))
        sized.discard(link, size)
        self.count_whole(link, size)

    def count_whole(self, link: socket.socket, size: int) -> None:
        with self.lock:
            self.buffer = link.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
            self.reading.remove(link)
            self.counted[0] += size

    def _read_sctp(self, link: socket.socket, left: int) -> None:
        self.buffer = link.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
        while left:
            self.batch.receive(link, -(-left // self.job.message))
            with self.lock:
                left -= sized.some(sum(self.batch.lengths()))
                self.counted = self._by_stream()
                self.batch.clear()

    def _by_stream(self) -> "list[int]":
        totals, lengths, streams = list(self.counted), self.batch.lengths(), self.batch.streams()
        for index, length in enumerate(lengths):
            totals[streams[index]] += length
        return totals

    def received(self) -> int:
        if self.job.protocol == "sctp":
            return sum(self.counted) + sum(self.batch.lengths())
        return self.counted[0] + sum(map(counters.tcp_received, self.reading))

    def summary(self) -> "dict[str, object]":
        buffers = (link.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) for link in self.reading)
        facts = dict(super().summary(), files=self.files, buffer=min(buffers, default=self.buffer))
        if self.job.protocol == "sctp":
            facts["stream_bytes"] = ",".join(map(str, self._by_stream()))
        return facts
