"""Many messages in one system call: calls bound the rate, on hosts and in the virtual lab."""

import ctypes
import errno
import os
import socket
import struct

from .end import SCTP

LIBC = ctypes.CDLL(None, use_errno=True)
MOST_MESSAGES = 1024
SCTP_SNDINFO = 2
HEADER = struct.Struct("PIPNPNi0PI0P")  # struct mmsghdr
LENGTH_AT = struct.calcsize("PIPNPNi0P")
CONTROL = struct.Struct("NiiH")  # struct cmsghdr, then the stream's number
SEND_INFO_BYTES, RECEIVE_INFO_BYTES = 16, 28


def call(function: str, *arguments: object) -> int:
    while True:
        result = int(getattr(LIBC, function)(*arguments))
        code = ctypes.get_errno()
        if result >= 0:
            return result
        if code != errno.EINTR:
            raise OSError(code, os.strerror(code))


class Batch:
    """Messages that share one buffer. With `streams`, they take SCTP's streams in turn."""

    def __init__(self, payload: bytes, streams: int = 0, sends: bool = True) -> None:
        self.capacity = MOST_MESSAGES - MOST_MESSAGES % (streams or 1)
        self._payload = ctypes.create_string_buffer(payload, len(payload))
        vector = struct.pack("PN", ctypes.addressof(self._payload), len(payload))
        self._vector = ctypes.create_string_buffer(vector, len(vector))
        info = SEND_INFO_BYTES if sends else RECEIVE_INFO_BYTES
        self._room = room = socket.CMSG_SPACE(info) if streams else 0
        self._controls = ctypes.create_string_buffer(room * self.capacity)
        self._headers = ctypes.create_string_buffer(HEADER.size * self.capacity)
        for index in range(self.capacity):
            control = ctypes.addressof(self._controls) + index * room if streams else 0
            header = (0, 0, ctypes.addressof(self._vector), 1, control, room, 0, 0)
            HEADER.pack_into(self._headers, index * HEADER.size, *header)
            if streams:
                stream = (socket.CMSG_LEN(info), SCTP, SCTP_SNDINFO, index % streams)
                CONTROL.pack_into(self._controls, index * room, *stream)
        self._unused = self._headers.raw

    def send(self, link: socket.socket, count: int) -> int:
        """Returns how many were sent. Meanwhile `lengths` shows those that have gone."""
        count = min(count, self.capacity)
        return call("sendmmsg", link.fileno(), self._headers, count, int(socket.MSG_NOSIGNAL))

    def receive(self, link: socket.socket, count: int, flags: int = 0) -> None:
        """Waits for all of them. Meanwhile `lengths` shows those that have come."""
        call("recvmmsg", link.fileno(), self._headers, min(count, self.capacity), flags, None)

    def lengths(self) -> "list[int]":
        words = memoryview(self._headers).cast("B").cast("I")
        return words[LENGTH_AT // 4 :: HEADER.size // 4].tolist()

    def streams(self) -> "list[int]":
        words = memoryview(self._controls).cast("B").cast("H")
        return words[socket.CMSG_LEN(0) // 2 :: self._room // 2].tolist()

    def clear(self) -> None:
        ctypes.memmove(self._headers, self._unused, len(self._unused))
