"""Prints the kernel's counters of a trial's TCP sockets as CSV, at fixed times.

Usage: sample_sockets.py T0_NS DURATION INTERVAL IP_VERSION PORT[,START,STREAMS]...

For a port with a start, it also looks shortly before that time, and then often until all the
streams are sending, and writes what it saw to raw/starts.csv. Between the ticks it looks
at the round trip of one stream of each such port, and writes those to raw/rtts.csv.

It runs on the hosts, so it needs only the standard library of Python 3.6.
"""

import _socket as socket  # `socket` takes as long to import as Python takes to start
import math
import struct
import sys
import time

COLUMNS = (
    "tick,time_s,local_port,peer,peer_port,algorithm,send_buffer,receive_buffer,"
    "mss,sacked,path_mtu,rtt_us,ssthresh,cwnd,retransmissions,bytes_acked,bytes_received,state"
)
STARTS_FILE, STARTS_COLUMNS = "raw/starts.csv", "port,time_s,sending,retransmissions,setup_bytes"
RTTS_FILE, RTTS_COLUMNS = "raw/rtts.csv", "port,time_s,rtt_us"
AHEAD_S, FINEST_STEP_S, LAST_SLEEP_S = 0.05, 0.002, 0.2
SYN_BYTES, MOST_SETUP_BYTES = 1, 1024
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, REQUEST_DUMP = 4, 20, 0x301
NLMSG_ERROR, NLMSG_DONE = 2, 3
INFO, ALGORITHMS_INFO, CONG, SKMEMINFO, BBRINFO = 2, 3, 4, 7, 16
ESTABLISHED = 1
HEADER = struct.Struct("=IHHII")
ENDS = struct.Struct("!4xHH16x16s32x")  # struct inet_diag_msg
UNACKNOWLEDGED = struct.Struct("=60xI")  # its idiag_wqueue
TCP_INFO = struct.Struct("=16xI8xI28xI4xI4xII16xI16xQQ")
ROUND_TRIP = struct.Struct("=24xI40xI")  # packets in flight, and the smoothed RTT
# Its options, pacing rate, delivery rate and echoed marks; all are there since Linux 4.18.
STATE = struct.Struct("=5xB98xQ48xQ28xI")
BBR = struct.Struct("=QIII")
ECN_MODE_AT, ACCURATE_ECN, ACCURATE_ECN_OPTION = 276, 2, 256  # since Linux 7.0
MOST_LOOKS, LEAST_LOOK_GAP_S, GOLDEN_RATIO = 400, 0.01, 0.6180339887498949


def dump(link: socket.socket, family: int) -> "list[bytes]":
    wanted = sum(1 << (attribute - 1) for attribute in (INFO, ALGORITHMS_INFO, CONG, SKMEMINFO))
    request = struct.pack("=BBBxI48x", family, socket.IPPROTO_TCP, wanted, 1 << ESTABLISHED)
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


def attributes_of(message: bytes) -> "dict[int, bytes]":
    attributes, data = {}, message[ENDS.size :]
    while data:
        length, kind = struct.unpack_from("=HH", data)
        attributes[kind], data = data[4:length], data[(length + 3) & ~3 :]
    return attributes


def describe(message: bytes) -> "tuple[object, ...]":
    local_port, peer_port, peer = ENDS.unpack_from(message)
    attributes = attributes_of(message)
    receive_buffer, send_buffer = struct.unpack_from("=4xI4xI", attributes[SKMEMINFO])
    algorithm = attributes[CONG].rstrip(b"\0").decode()
    family = message[0]
    address = socket.inet_ntop(family, peer[:4] if family == socket.AF_INET else peer)
    ends = (local_port, address, peer_port)
    counters = TCP_INFO.unpack_from(attributes[INFO])
    state = state_of(attributes[INFO], attributes.get(BBRINFO, b""))
    return (*ends, algorithm, send_buffer, receive_buffer, *counters, state)


def state_of(info: bytes, bbr_info: bytes) -> str:
    """As instruments/tcp_state.py reads it."""
    if len(info) < STATE.size:
        return str(info[5])
    options, *rest = STATE.unpack_from(info) + (BBR.unpack_from(bbr_info) if bbr_info else ())
    if len(info) > ECN_MODE_AT and info[ECN_MODE_AT] & 3 == ACCURATE_ECN:
        options |= ACCURATE_ECN_OPTION
    return ":".join(map(str, (options, *rest)))


def look_times(start: float, end: float) -> "list[float]":
    """One in each equal part of that time, at a place that keeps step with no period."""
    count = max(1, min(MOST_LOOKS, int((end - start) / LEAST_LOOK_GAP_S)))
    return [start + (end - start) * (n + n * n * GOLDEN_RATIO % 1) / count for n in range(count)]


def round_trips(messages: "list[bytes]", port: int, turn: int, now: float) -> "list[str]":
    """Of the stream whose turn it is. With nothing in flight, its figure would be an old one."""
    streams = [message for message in messages if ENDS.unpack_from(message)[1] == port]
    if not streams:
        return []
    in_flight, rtt_us = ROUND_TRIP.unpack_from(attributes_of(streams[turn % len(streams)])[INFO])
    return [f"{port},{now:.6f},{rtt_us}"] if in_flight and rtt_us else []


def tick_count(duration: float, interval: float) -> int:
    return max(1, math.ceil(duration / interval - 1e-6))


def sleep_until(due: float) -> None:
    # Before Python 3.11, a sleep may overshoot by a thousandth, so the last one is short.
    left = due - time.monotonic()
    if left > LAST_SLEEP_S:
        time.sleep(left - LAST_SLEEP_S)
        left = due - time.monotonic()
    time.sleep(max(0, left))


class Start:
    """One flow's, which is watched until it has happened."""

    def __init__(self, word: str) -> None:
        port, due, streams = word.split(",")
        self.port, self.due, self.streams = int(port), float(due), int(streams)
        self.next_look = self.due - AHEAD_S

    def look(self, messages: "list[bytes]", now: float) -> str:
        written, resent = [], 0
        for message in messages:
            if ENDS.unpack_from(message)[1] == self.port:
                *_, retransmissions, acked, _ = TCP_INFO.unpack_from(attributes_of(message)[INFO])
                written.append(acked - SYN_BYTES + UNACKNOWLEDGED.unpack_from(message)[0])
                resent += retransmissions
        sending = sum(count > MOST_SETUP_BYTES for count in written)
        late = max(0, now - self.due)
        self.next_look = self.due + late + max(FINEST_STEP_S, late / 16)
        if sending >= self.streams:
            self.next_look = math.inf
        return f"{self.port},{now:.6f},{sending},{resent},{min(written, default=0)}"


def main() -> None:
    start_ns, duration, interval = map(float, sys.argv[1:4])
    family = socket.AF_INET6 if sys.argv[4] == "6" else socket.AF_INET
    ports = {int(word.split(",")[0]) for word in sys.argv[5:]}
    starts, seen = [Start(word) for word in sys.argv[5:] if "," in word], [STARTS_COLUMNS]
    zero = time.monotonic() + start_ns / 1e9 - time.time()  # the wall clock may be stepped
    link = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG)

    def sample_at(due: float) -> "tuple[list[bytes], float]":
        sleep_until(zero + due)
        # The time is taken after the counters, so that a delay can never inflate a rate.
        return dump(link, family), time.monotonic() - zero

    looks, rtts = look_times(0, duration)[::-1] if starts else [], [RTTS_COLUMNS]

    def next_look() -> float:
        return min([math.inf, *looks[-1:], *(start.next_look for start in starts)])

    print(COLUMNS)
    for tick in range(1, tick_count(duration, interval) + 1):
        due = min(tick * interval, duration)
        while next_look() < due:
            messages, now = sample_at(next_look())
            seen += [start.look(messages, now) for start in starts if start.next_look <= now + 1e-6]
            if looks and looks[-1] <= now + 1e-6:
                looks = [look for look in looks if look > now + 1e-6]
                for start in starts:
                    rtts += round_trips(messages, start.port, len(looks), now)
        messages, now = sample_at(due)
        rows = [describe(each) for each in messages if ports & set(ENDS.unpack_from(each)[:2])]
        for row in rows or [()]:
            print(",".join(map(str, (tick, f"{now:.6f}", *row))))
    for name, lines in ((STARTS_FILE, seen), (RTTS_FILE, rtts)) if starts else ():
        with open(name, "w") as file:  # noqa: PTH123 (pathlib is slow to import)
            print(*lines, sep="\n", file=file)


if __name__ == "__main__":
    main()
