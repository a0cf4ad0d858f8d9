"""A TCP sender that writes and rests in turn."""

import socket

from . import sized
from .transfers import TransferSender

TCP_NOTSENT_LOWAT = 25


class OnOffSender(TransferSender):
    def carry(self, link: socket.socket, place: int) -> None:
        job = self.job
        # What is written but unsent when a rest begins would be sent in the rest, so keep it small.
        link.setsockopt(socket.IPPROTO_TCP, TCP_NOTSENT_LOWAT, job.message)
        while True:
            rounds, within = divmod(self.now() - job.start, job.on + job.off)
            if within < job.on:
                link.sendall(sized.ZEROS[: job.message])
            else:
                self.wait_until(job.start + (rounds + 1) * (job.on + job.off))
