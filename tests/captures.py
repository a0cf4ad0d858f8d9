"""Builds small captures with scapy."""

from decimal import Decimal
from pathlib import Path

from scapy.layers.inet import IP, TCP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether
from scapy.utils import wrpcap

import labctl

FILES = Path(__file__).with_name("capture_files")
MSS = 1000
ETHERNET = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")


class Talk:
    """One connection, in positions from 0 and milliseconds."""

    def __init__(self, isn=7000, port=40000, version=4, numbered=True):
        self.isn, self.port, self.version, self.numbered = isn, port, version, numbered
        self.packets = []

    def _add(self, ms, forward, payload=0, **fields):
        step = 1 if forward else -1
        if self.version == 4:
            source, target = ("198.18.0.1", "198.18.1.1")[::step]
            ip = IP(src=source, dst=target, id=(len(self.packets) + 1) * self.numbered % 65536)
        else:
            source, target = ("2001:2::1", "2001:2::2")[::step]
            ip = IPv6(src=source, dst=target)
        sport, dport = (self.port, 5001)[::step]
        packet = ip / TCP(sport=sport, dport=dport, **fields) / bytes(payload)
        packet.time = 1_000_000 + Decimal(str(ms)) / 1000
        self.packets.append(packet)
        return self

    def number(self, position):
        return (self.isn + 1 + position) % 2**32

    def syn(self, ms, payload=0, scale=0):
        options = [("MSS", MSS), ("WScale", scale)]
        return self._add(ms, True, payload, seq=self.isn, flags="S", options=options)

    def open(self, ms=0, rtt=10, scale=7, upstream=0):
        self.syn(ms)
        options = [("MSS", MSS), ("WScale", scale)]
        self._add(ms + rtt, False, seq=99, ack=self.number(0), flags="SA", options=options)
        return self.send(ms + rtt + upstream, 0, 0)

    def send(self, ms, start, length=MSS, flags="A", acked=0):
        return self._add(ms, True, length, seq=self.number(start), ack=100 + acked, flags=flags)

    def answer(self, ms, start, length, acked, flags="A"):
        """The server's own data."""
        return self._add(ms, False, length, seq=100 + start, ack=self.number(acked), flags=flags)

    def burst(self, ms, start, count):
        for index in range(count):
            self.send(ms, start + index * MSS)
        return self

    def ack(self, ms, position, window=60000, sack=()):
        options = [("SAck", tuple(map(self.number, sack)))] if sack else []
        fields = {"seq": 100, "ack": self.number(position), "window": window, "options": options}
        return self._add(ms, False, flags="A", **fields)

    def framed(self, link=ETHERNET):
        frames = [link / packet for packet in self.packets]
        for frame, packet in zip(frames, self.packets, strict=True):
            frame.time = packet.time
        return frames

    def analysed(self, **known):
        return analysed(self.framed(), **known)

    def sender(self):
        return self.analysed().summary["flows"][0]


def analysed(frames, **known):
    wrpcap("built.pcap", frames)
    return labctl.analyze("built.pcap", **known)


def with_one_loss(**talk):
    """Ten segments, of which the third is lost and repaired by fast recovery."""
    talk = Talk(**talk).open().burst(10, 0, 10).ack(20, 2000)
    for end in range(4000, 11000, 1000):
        talk.ack(20, 2000, sack=(3000, end))
    return talk.send(21, 2000).ack(31, 10000)


def picked(figures, **wanted):
    """Asserts these figures."""
    assert {key: figures[key] for key in wanted} == wanted
