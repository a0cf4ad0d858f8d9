"""What a program prints: text, of which a bounded part is kept, and data, which is counted."""

import fcntl
import os
import re
from contextlib import suppress

F_SETPIPE_SZ, PIPE_BYTES = 1031, 1 << 20
HEAD_BYTES, TAIL_BYTES = 1 << 20, 1 << 16


class Pipe:
    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        os.set_blocking(self.reader, False)
        with suppress(PermissionError):
            fcntl.fcntl(self.reader, F_SETPIPE_SZ, PIPE_BYTES)
        self.count = 0
        self._buffer = bytearray(PIPE_BYTES)

    def drain(self) -> int:
        """Returns how much there was."""
        try:
            count = os.readv(self.reader, [self._buffer])
        except BlockingIOError:
            return 0
        self.keep(memoryview(self._buffer)[:count])
        self.count += count
        return count

    def keep(self, data: memoryview) -> None:
        pass


class Text(Pipe):
    """Its start is written at once, since the virtual lab may have to be stopped from outside."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
        self._tail = b""

    @property
    def floods(self) -> bool:
        return self.count > HEAD_BYTES

    def keep(self, data: memoryview) -> None:
        os.write(self._file, data[: max(0, HEAD_BYTES - self.count)])
        self._tail = (self._tail + data[-TAIL_BYTES:])[-TAIL_BYTES:]

    def finish(self) -> None:
        self.drain()
        unwritten = self.count - HEAD_BYTES
        if unwritten > TAIL_BYTES:
            os.write(self._file, f"\n[{unwritten - TAIL_BYTES} bytes left out]\n".encode())
        if unwritten > 0:
            os.write(self._file, self._tail[-unwritten:])

    def last_match(self, pattern: str) -> "str | None":
        matches = re.findall(pattern, self._tail.decode(errors="replace"), re.MULTILINE)
        return str(matches[-1]) if matches else None
