"""Counts the packets of one flow at an interface, as the kernel hands them to a packet socket.

The kernel filters them by port, and writes each one's length into a ring that is shared with
us. So counting takes no system call, and changes nothing on the host.
"""

import ctypes
import mmap
import socket
import struct

from .order import Order

LOOK_S = 0.05
"""How often the ring must be emptied."""
SOL_PACKET, PACKET_RX_RING, PACKET_STATISTICS, PACKET_VERSION, TPACKET_V2 = 263, 5, 6, 10, 1
SO_ATTACH_FILTER, ETH_P_ALL = 26, 3
LOAD_HALF, LOAD_BYTE, JUMP_IF_EQUAL, RETURN = 0x28, 0x30, 0x15, 0x06
ETHERTYPE, PACKET_TYPE = 0xFFFFF000, 0xFFFFF004  # what a filter can load beside the packet
FRAME_BYTES, FRAME_WORDS, BLOCK_FRAMES, MOST_BLOCKS = 128, 32, 512, 512
SMALL_PACKET_BITS = 800
TCP_HEADER, UDP_HEADER = 32, 8  # TCP's with timestamps


class Wire:
    def __init__(self, order: Order) -> None:
        self.ip_bytes = self.payload_bytes = 0
        self._headers = (40 if order.is_ipv6 else 20) + (TCP_HEADER if order.is_tcp else UDP_HEADER)
        self._mtu, self._next = order.mtu, 0
        wanted = 4 * LOOK_S * order.rate_bps / SMALL_PACKET_BITS
        blocks = min(int(wanted / BLOCK_FRAMES) + 8, MOST_BLOCKS)
        self._frames = blocks * BLOCK_FRAMES
        self._socket = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, 0)
        attach_filter(self._socket, conditions(order))
        self._socket.setsockopt(SOL_PACKET, PACKET_VERSION, TPACKET_V2)
        ring = struct.pack("4I", BLOCK_FRAMES * FRAME_BYTES, blocks, FRAME_BYTES, self._frames)
        self._socket.setsockopt(SOL_PACKET, PACKET_RX_RING, ring)
        shared = mmap.mmap(self._socket.fileno(), self._frames * FRAME_BYTES)
        self._words = memoryview(shared).cast("I")
        self._zeros = memoryview(bytes(4 * BLOCK_FRAMES)).cast("I")
        self._socket.bind((order.interface, ETH_P_ALL))

    def look(self) -> None:
        """A frame's first word is 0 until the kernel has filled it. Its second is the length."""
        for _ in range(self._frames // BLOCK_FRAMES + 1):
            end = min(self._next + BLOCK_FRAMES, self._frames)
            frames = self._words[self._next * FRAME_WORDS : end * FRAME_WORDS]
            filled = [*frames[::FRAME_WORDS].tolist(), 0].index(0)
            if not filled:
                return
            self._count(frames[1::FRAME_WORDS][:filled].tolist())
            frames[: filled * FRAME_WORDS : FRAME_WORDS] = self._zeros[:filled]
            self._next = (self._next + filled) % self._frames

    def _count(self, lengths: "list[int]") -> None:
        self.ip_bytes += sum(lengths)
        self.payload_bytes += sum(lengths) - len(lengths) * self._headers
        if max(lengths) > self._mtu:  # offloads have joined packets, under one header
            room = self._mtu - self._headers
            joined = ((each - self._headers - 1) // room for each in lengths if each > self._mtu)
            self.ip_bytes += sum(joined) * self._headers

    def missed(self) -> int:
        """Packets for which the ring had no room."""
        statistics = self._socket.getsockopt(SOL_PACKET, PACKET_STATISTICS, 8)
        return int(struct.unpack("II", statistics)[1])


def conditions(order: Order) -> "list[tuple[int, int, int]]":
    """For the packets that go from sender to receiver: how to load a value, where, what it is."""
    ethertype, protocol_at, ports_at = (0x86DD, 6, 40) if order.is_ipv6 else (0x0800, 9, 20)
    is_from_server = order.is_server == order.sends
    return [
        (LOAD_HALF, ETHERTYPE, ethertype),
        (LOAD_BYTE, PACKET_TYPE, socket.PACKET_OUTGOING if order.sends else socket.PACKET_HOST),
        (LOAD_BYTE, protocol_at, socket.IPPROTO_TCP if order.is_tcp else socket.IPPROTO_UDP),
        (LOAD_HALF, ports_at + (0 if is_from_server else 2), order.port),
    ]


def attach_filter(link: socket.socket, wanted: "list[tuple[int, int, int]]") -> None:
    """Classic BPF, which keeps one byte of each packet that meets all the conditions."""
    steps = []
    for done, (load, place, value) in enumerate(wanted, 1):
        to_refusal = 2 * (len(wanted) - done) + 1
        steps += [(load, 0, 0, place), (JUMP_IF_EQUAL, 0, to_refusal, value)]
    steps += [(RETURN, 0, 0, 1), (RETURN, 0, 0, 0)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    link.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)
