"""Prints the kernel's counters of a trial's TCP sockets as CSV, at fixed times.

Usage: sample_sockets.py T0_NS DURATION INTERVAL PORT...

It runs on the hosts, so it needs only the standard library of Python 3.6.
"""

import math
import socket
import struct
import sys
import time

COLUMNS = (
    "tick,time_s,local_port,peer,peer_port,algorithm,send_buffer,receive_buffer,"
    "mss,path_mtu,rtt_us,ssthresh,cwnd,retransmissions,bytes_acked,bytes_received"
)
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, REQUEST_DUMP = 4, 20, 0x301
NLMSG_ERROR, NLMSG_DONE = 2, 3
INFO, CONG, SKMEMINFO = 2, 4, 7
ESTABLISHED = 1
HEADER = struct.Struct("=IHHII")
ENDS = struct.Struct("!4xHH16x4s44x")  # struct inet_diag_msg
TCP_INFO = struct.Struct("=16xI40xI4xI4xII16xI16xQQ")


def dump(link: socket.socket) -> "list[bytes]":
    wanted = sum(1 << (attribute - 1) for attribute in (INFO, CONG, SKMEMINFO))
    request = struct.pack("=BBBxI48x", socket.AF_INET, socket.IPPROTO_TCP, wanted, 1 << ESTABLISHED)
    header = HEADER.pack(HEADER.size + len(request), SOCK_DIAG_BY_FAMILY, REQUEST_DUMP, 0, 0)
    link.send(header + request)
    messages = []  # type: list[bytes]
    while True:
        data = link.recv(65536)
        while data:
            length, kind = HEADER.unpack_from(data)[:2]
            if kind == NLMSG_DONE:
                return messages
            if kind == NLMSG_ERROR:
                sys.exit("this kernel cannot list its sockets; it needs CONFIG_INET_DIAG")
            messages.append(data[HEADER.size : length])
            data = data[(length + 3) & ~3 :]


def describe(message: bytes) -> "tuple[object, ...]":
    local_port, peer_port, peer = ENDS.unpack_from(message)
    attributes, data = {}, message[ENDS.size :]
    while data:
        length, kind = struct.unpack_from("=HH", data)
        attributes[kind], data = data[4:length], data[(length + 3) & ~3 :]
    receive_buffer, send_buffer = struct.unpack_from("=4xI4xI", attributes[SKMEMINFO])
    algorithm = attributes[CONG].rstrip(b"\0").decode()
    ends = (local_port, socket.inet_ntoa(peer), peer_port)
    return (*ends, algorithm, send_buffer, receive_buffer, *TCP_INFO.unpack_from(attributes[INFO]))


def tick_count(duration: float, interval: float) -> int:
    return max(1, math.ceil(duration / interval - 1e-6))


def sleep_until(due: float) -> None:
    # Before Python 3.11, a sleep may overshoot by a thousandth, so the last one is short.
    for early in (0.2, 0):
        time.sleep(max(0, due - early - time.monotonic()))


def main() -> None:
    start_ns, duration, interval = map(float, sys.argv[1:4])
    ports = set(map(int, sys.argv[4:]))
    start = time.monotonic() + start_ns / 1e9 - time.time()  # the wall clock may be stepped
    link = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG)
    print(COLUMNS)
    for tick in range(1, tick_count(duration, interval) + 1):
        sleep_until(start + min(tick * interval, duration))
        messages = dump(link)
        # Taken after the counters, so that a delay can never inflate a rate.
        when = (tick, f"{time.monotonic() - start:.6f}")
        rows = [describe(each) for each in messages if ports & set(ENDS.unpack_from(each)[:2])]
        for row in rows or [()]:
            print(",".join(map(str, when + row)))


if __name__ == "__main__":
    main()
