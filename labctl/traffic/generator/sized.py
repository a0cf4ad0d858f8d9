"""A message that begins with a size in digits, and is otherwise zeros."""

import socket

HEADER_BYTES = 16
LARGE = 1 << 22
ZEROS = memoryview(bytes(LARGE))
SCRATCH = bytearray(LARGE)


def send(link: socket.socket, length: int, size: int) -> None:
    """`length` bytes, which tell of `size`."""
    header = str(size).encode()
    length -= link.sendmsg([header, ZEROS[: length - len(header)]])
    while length:
        length -= link.send(ZEROS[:length])


def size_in(start: bytes) -> int:
    """From a message's first bytes."""
    some(len(start))
    return int(start[:HEADER_BYTES].rstrip(b"\0"))


def discard(link: socket.socket, left: int) -> None:
    """Waits for that many bytes, without copying them."""
    flags = socket.MSG_WAITALL | socket.MSG_TRUNC
    while left:
        left -= some(link.recv_into(SCRATCH, min(left, LARGE), flags))


def some(received: int) -> int:
    if not received:
        raise ConnectionError("the sender closed the connection early")
    return received
