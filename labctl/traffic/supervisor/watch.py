"""One program under watch: its processes, its output and its traffic."""

import os
import select
import signal
import time
from contextlib import suppress

from . import connections, wire
from .order import Order
from .outputs import PIPE_BYTES, Pipe, Text
from .processes import Family

NAP_S = 0.002
"""Between readings of a busy pipe. Waking for each packet's bytes would double the cost."""
GRACE_S, KILLING_S, STEP_S = 1.0, 0.5, 0.01  # together less than lib.sh allows after its signal


class Watch:
    def __init__(self, order: Order, spared: int) -> None:
        self.order, self.family = order, Family(spared)
        self.text = Text(f"raw/{order.name}.log")
        self.data = Pipe() if order.counts_output else None
        self.wire = wire.Wire(order)
        self.tcp = connections.Connections(order.port) if order.is_tcp else None
        self.ended_at = None  # type: float | None
        """When the program ended by itself. All times here are on the monotonic clock."""
        self.rtts = []  # type: list[tuple[float, float]]
        """A TCP sender's times and round trips, also between ticks."""
        self.is_dismissed = self._is_stopping = False
        self._nap_until = self._looked_at = 0.0
        self._signals = Pipe()
        os.set_blocking(self._signals.writer, False)
        signal.set_wakeup_fd(self._signals.writer)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, lambda *_: setattr(self, "is_dismissed", True))

    def start(self, folder: str, qlog: str) -> None:
        output = (self.data or self.text).writer
        self.family.start(self.order.command, folder, output, self.text.writer, qlog)

    @property
    def is_complete(self) -> bool:
        """Whether this is the receiver of a flow with a size, and has no more to wait for."""
        if self.order.sends or not self.order.size:
            return False
        return self.family.has_ended or bool(self.data and self.data.count >= self.order.size)

    def serve(self, until: float) -> None:
        """Wait until then, or until something happens; and see to that."""
        now = time.monotonic()
        pipes = [self._signals, self.text, *filter(None, [self.data])]
        until = min(until, now + (STEP_S if self._lacks_algorithm else wire.LOOK_S))
        if now < self._nap_until:
            until = min(until, self._nap_until)
            pipes = [self._signals] if self.text.floods else [self._signals, self.text]
        ready = select.select([pipe.reader for pipe in pipes], [], [], max(0, until - now))[0]
        for pipe in pipes:
            if pipe.reader in ready:
                self._read(pipe)
        if self._lacks_algorithm or now - self._looked_at >= wire.LOOK_S / 2:
            self._looked_at = now
            self.wire.look()
            if self.tcp:
                self._look_at_sockets(self.tcp)

    def _look_at_sockets(self, tcp: connections.Connections) -> None:
        if not self.order.sends or not (self.wire.ip_bytes or self.order.size):
            tcp.note_closings()
            return
        before = tcp.leader
        tcp.look()
        if tcp.leader and tcp.leader is not before:
            self.rtts.append((time.monotonic(), tcp.leader.rtt_us / 1e6))

    @property
    def _lacks_algorithm(self) -> bool:
        """A connection that has closed no longer tells it, and a transfer may be short."""
        has_sent = self.order.sends and self.wire.ip_bytes
        return bool(self.tcp and not self.tcp.leader and (has_sent or self.order.size))

    def _read(self, pipe: Pipe) -> None:
        count = pipe.drain()
        if pipe is self._signals:
            self.family.reap()
            if self.family.has_ended and not self._is_stopping:
                self.ended_at = self.ended_at or time.monotonic()
            return
        is_nearly_complete = 0 < self.order.size - pipe.count < PIPE_BYTES
        may_wait = count < PIPE_BYTES / 8 and not is_nearly_complete
        if may_wait if pipe is self.data else self.text.floods:
            self._nap_until = time.monotonic() + NAP_S

    def sample(self) -> "dict[str, object]":
        self.wire.look()
        facts = self.tcp.sample() if self.tcp else {}
        facts.update(wire_bytes=self.wire.ip_bytes, payload_bytes=max(0, self.wire.payload_bytes))
        if self.data:
            self.data.drain()
            facts["output_bytes"] = self.data.count
        if not self.tcp and not self.order.sends:
            facts["overflows"] = connections.overflows(self.order.port)
        return facts

    def stop(self) -> None:
        """Ask all its processes to end, and then make them."""
        self._is_stopping = True
        self.family.send(signal.SIGTERM)
        self.family.send(signal.SIGCONT)
        asked_at = time.monotonic()
        while self.family.members() and time.monotonic() < asked_at + GRACE_S + KILLING_S:
            if time.monotonic() > asked_at + GRACE_S:
                self.family.send(signal.SIGKILL)
            with suppress(OSError):  # whatever fails, the program must be ended
                self.serve(time.monotonic() + 5 * STEP_S)
            self.family.reap()
        self.text.finish()
