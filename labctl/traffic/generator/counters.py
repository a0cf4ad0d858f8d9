"""What the kernel knows of one TCP connection or SCTP association."""

import socket
import struct

from .end import SCTP

TCP_INFO = struct.Struct("=16xI8xI28xI4xI8xI16xI24xQ")
SCTP_STATUS, SCTP_GET_ASSOC_STATS = 14, 112
PRIMARY_PATH = struct.Struct("=160xI12x")  # struct sctp_status; its RTT is in jiffies, so no use
# struct sctp_assoc_stats, whose address is aligned as a pointer is
RESENT_CHUNKS = struct.Struct("i0P128x0Q40xQ")


def tcp_received(link: socket.socket) -> int:
    return _read(link, socket.IPPROTO_TCP, socket.TCP_INFO, TCP_INFO)[-1]


def of_sender(link: socket.socket) -> "dict[str, int]":
    counters = {"buffer": link.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF)}
    if link.proto == SCTP:
        (cwnd,) = _read(link, SCTP, SCTP_STATUS, PRIMARY_PATH)
        resent = _read(link, SCTP, SCTP_GET_ASSOC_STATS, RESENT_CHUNKS)[-1]
        return dict(counters, cwnd_bytes=cwnd, rtt_us=0, resent=resent, path_mtu=0)
    info = _read(link, socket.IPPROTO_TCP, socket.TCP_INFO, TCP_INFO)
    mss, sacked, mtu, rtt_us, cwnd, resent, _ = info
    counters["sacked_bytes"] = sacked * mss
    return dict(counters, cwnd_bytes=cwnd * mss, rtt_us=rtt_us, resent=resent, path_mtu=mtu)


def algorithm(link: socket.socket) -> str:
    if link.proto == SCTP:
        return ""
    return link.getsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, 16).rstrip(b"\0").decode()


def _read(link: socket.socket, level: int, option: int, layout: struct.Struct) -> "tuple[int, ...]":
    return layout.unpack(link.getsockopt(level, option, layout.size))
