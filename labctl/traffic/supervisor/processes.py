"""A program and all that it starts, however those detach themselves."""

import ctypes
import os
import signal
import subprocess
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36


class Family:
    def __init__(self, spared: int) -> None:
        """`spared` is a child of ours that is not the program's."""
        self._spared, self._first = spared, None  # type: int, subprocess.Popen[bytes] | None
        self.status = None  # type: int | None
        """Of the first process, once it has ended. That of a signal is negative."""
        self.has_ended = False
        self.cpu_s = 0.0
        # Orphans then become our children, and not init's.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def start(self, command: str, folder: str, output: int, errors: int, qlog: str) -> None:
        path = os.environ.get("LABCTL_PROGRAMS_PATH", os.environ["PATH"])
        self._first = subprocess.Popen(
            ["bash", "-ec", command],
            cwd=folder,
            env=dict(os.environ, PATH=path, PYTHONUNBUFFERED="1", QLOGDIR=qlog),
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )

    def reap(self) -> None:
        """One that leaves a daemon behind, and succeeds, has not ended."""
        with suppress(ChildProcessError):
            while self._first:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
                if not pid:
                    break
                if pid != self._spared:
                    self.cpu_s += usage.ru_utime + usage.ru_stime
                if pid == self._first.pid:
                    killer = os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0
                    self.status = self._first.returncode = -killer or os.WEXITSTATUS(status)
        if self.status is not None and not self.has_ended:
            self.has_ended = self.status != 0 or not self.members()

    def members(self) -> "dict[int, str]":
        """Each one's state, as /proc has it."""
        children = {}  # type: dict[int, list[tuple[int, str]]]
        for name in filter(str.isdecimal, os.listdir("/proc")):
            with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as file:
                state, parent = file.read().rpartition(b")")[2].split()[:2]
                children.setdefault(int(parent), []).append((int(name), state.decode()))
        found = [each for each in children.get(os.getpid(), []) if each[0] != self._spared]
        for pid, _ in found:  # it grows meanwhile
            found += children.pop(pid, [])
        return dict(found)

    def send(self, number: signal.Signals) -> None:
        for pid in self.members():
            with suppress(ProcessLookupError):
                os.kill(pid, number)
