"""The two ends of requests and responses, on connections that stay open.

The flow's receiver asks, and times each exchange. A request tells the size of its response.
"""

import socket

from . import sized
from .draws import Draws
from .end import Order
from .transfers import TransferReceiver, TransferSender


class Responder(TransferSender):
    def carry(self, link: socket.socket, place: int) -> None:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            request = link.recv(self.job.request, socket.MSG_WAITALL)
            if not request:
                return
            size = sized.size_in(request)
            sized.send(link, size, size)


class Requester(TransferReceiver):
    def __init__(self, job: Order) -> None:
        super().__init__(job)
        self.draws = Draws(job)
        self.exchanges = []  # type: list[dict[str, object]]

    def take(self, link: socket.socket) -> None:
        job, due, total = self.job, self.job.start, 0
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with self.lock:
            self.reading.append(link)
        while len(self.exchanges) < job.most:
            self.wait_until(due)
            with self.lock:
                if len(self.exchanges) == job.most:  # another stream took the last one
                    break
                size, began = self.draws.size(), self.now()
                exchange = {
                    "start_s": f"{began:.6f}",
                    "bytes": size,
                    "late_s": f"{began - due:.6f}",
                }
                self.exchanges.append(exchange)
            sized.send(link, job.request, size)
            sized.discard(link, size)
            ended = self.now()
            with self.lock:
                exchange["took_s"] = f"{ended - began:.6f}"
            due, total = ended + job.pause, total + size
        self.count_whole(link, total)
        link.shutdown(socket.SHUT_WR)
        self.answered.append(link)

    def transfers(self, end_s: float) -> "list[dict[str, object]]":
        return self.exchanges
