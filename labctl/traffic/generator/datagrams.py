"""The two ends of a UDP flow."""

import os
import socket
import struct
import time

from . import pace
from .batch import Batch, call
from .end import End, Order, Receiver

SO_MEMINFO = 55
DROPS = struct.Struct("=32xI")
ROOMY_BUFFER = 1 << 22  # or as much of it as rmem_max allows


class DatagramSender(End):
    def __init__(self, job: Order) -> None:
        super().__init__(job)
        self.link = self.open(0, socket.SO_SNDBUF)
        self.link.connect((job.peer.encode(), job.port))
        self.batch = Batch(bytes(job.message))
        self.sent, self.late_s = 0, 0.0

    def run(self) -> None:
        job, steps = self.job, 0
        low, high = job.rates
        step_ns = round(pace.step_s(high, job.message) * 1e9)
        # Reading a timer both sleeps and tells the time, in one system call.
        timer = call("timerfd_create", time.CLOCK_MONOTONIC, 0)
        self.wait_until(job.start)
        call("timerfd_settime", timer, 0, struct.pack("4l", 0, step_ns, 0, step_ns), None)
        self.late_s = self.now() - job.start
        while steps * step_ns / 1e9 < job.duration - job.start:
            steps += struct.unpack("Q", os.read(timer, 8))[0]
            on_s = pace.time_on_s(steps * step_ns / 1e9, job.on, job.off)
            due = round(pace.bytes_due(low, high, job.period, on_s) / job.message)
            while self.sent < due:
                count = self.batch.send(self.link, due - self.sent)
                with self.lock:
                    self.sent += count
                    self.batch.clear()

    def sample(self) -> "dict[str, object]":
        return {"bytes": self.sent * self.job.message + sum(self.batch.lengths())}

    def summary(self) -> "dict[str, object]":
        buffer = self.link.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF)
        return {"late_s": self.late_s, "buffer": buffer}


class DatagramReceiver(Receiver):
    def __init__(self, job: Order) -> None:
        super().__init__(job)
        self.link = self.open(job.port, socket.SO_RCVBUF)
        self.link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, job.window or ROOMY_BUFFER)
        self.batch, self.counted = Batch(b"\0"), 0

    def run(self) -> None:
        self.spawn(self.watch)
        while True:
            self.batch.receive(self.link, self.batch.capacity, int(socket.MSG_TRUNC))
            with self.lock:
                self.counted = self.received()
                self.batch.clear()

    def received(self) -> int:
        return self.counted + sum(self.batch.lengths())

    def summary(self) -> "dict[str, object]":
        buffer = self.link.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
        (drops,) = DROPS.unpack(self.link.getsockopt(socket.SOL_SOCKET, SO_MEMINFO, DROPS.size))
        return dict(super().summary(), buffer=buffer, overflows=drops)
