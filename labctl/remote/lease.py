"""The lease that keeps two people off one host, and restores a host that its holder has left."""

import getpass
import math
import os
import re
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from labctl.errors import CancelledError, InputError
from labctl.remote.host import HostError, Remote, on_each
from labctl.shell import command

_RENEWALS_PER_TERM = 4
_RESTORE_TIMEOUT_S = 150
_WATCH_S = 1
_ENDED = "lease was ended by"  # as agent.sh says it
NOTICED_WITHIN_S = 3 * _WATCH_S
"""By then, a holder that is in touch has seen its lease end, and has stopped its play."""
_leased: set[Remote] = set()
"""The hosts that this process holds."""


@dataclass(frozen=True)
class Holder:
    seconds_left: int
    token: str
    description: str

    @property
    def is_abandoned(self) -> bool:
        """Whether it was a process of ours on this controller, which has ended."""
        ours = re.match(rf"{re.escape(_who())} \(pid ([0-9]+)\)", self.description)
        return ours is not None and not Path("/proc", ours[1], "cwd").exists()

    def __str__(self) -> str:
        return f"leased to {self.description}, for {self.seconds_left} s more unless renewed"


def holder_in(answer: str) -> Holder | None:
    held = re.search(r"^held ([0-9]+) (\S+) (.*)", answer, re.M)
    return Holder(int(held[1]), held[2], held[3]) if held else None


class Lease:
    def __init__(self, remotes: Iterable[Remote], purpose: str) -> None:
        self._remotes = sorted(remotes, key=lambda remote: remote.name)
        since = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")
        self._holder = " ".join(f"{_who()} (pid {os.getpid()}) since {since}: {purpose}".split())
        self._boot_ids: dict[str, str] = {}
        self.ended_a_run = False
        """Whether it was taken by force from a holder that may still be at work."""

    @contextmanager
    def held(self, force: bool = False) -> Iterator[dict[str, str]]:
        """Yields what was undone of earlier runs, by host. Releasing restores the hosts."""
        ended = threading.Event()
        renewers = [
            threading.Thread(target=self._renew, args=(remote, ended), daemon=True)
            for remote in self._remotes
        ]
        try:
            try:
                undone = on_each(self._remotes, lambda remote: self._take(remote, force))
            except HostError as error:
                raise InputError(str(error)) from None
            for renewer in renewers:
                renewer.start()
            _leased.update(self._remotes)
            yield undone
        finally:
            _leased.difference_update(self._remotes)
            ended.set()
            for renewer in filter(threading.Thread.is_alive, renewers):
                renewer.join()
            on_each(self._remotes, self._release)

    def extension(self, remote: Remote, seconds: float = 0) -> str:
        """Shell that keeps the lease for that long and a term more, even if we lose touch."""
        term_s = math.ceil(seconds + remote.host.lab.lease_s)
        return command("renew", term_s, self._holder, self._boot_ids[remote.name])

    def _take(self, remote: Remote, force: bool) -> str:
        hold = ("hold", math.ceil(remote.host.lab.lease_s), self._holder)
        boot_id = remote.call("boot_id")
        answer = remote.call(*hold, timeout_s=_RESTORE_TIMEOUT_S)
        holder = holder_in(answer)
        if holder and (force or holder.is_abandoned):
            self.ended_a_run |= not holder.is_abandoned
            answer = remote.call(*hold, holder.token, timeout_s=_RESTORE_TIMEOUT_S)
            holder = holder_in(answer)
        if holder:
            raise HostError(
                f"{remote.name} is {holder}; wait, or end that run with: labctl restore --force"
            )
        self._held_in(remote, boot_id)
        return answer

    def _held_in(self, remote: Remote, boot_id: str) -> None:
        self._boot_ids[remote.name] = boot_id = boot_id.strip()
        # Not only trials change a host: between them, a run resets emulators and boots kernels.
        remote.precondition = command("require_lease", boot_id)

    def _renew(self, remote: Remote, ended: threading.Event) -> None:
        pause_s = usual_s = remote.host.lab.lease_s / _RENEWALS_PER_TERM
        while not ended.wait(pause_s):
            try:
                renewal = f"{self.extension(remote)} >/dev/null && boot_id"
                self._held_in(remote, remote.ask(renewal, timeout_s=15, patience_s=0))
                pause_s = usual_s
            except HostError:  # it may be rebooting; the next request reports a lost lease
                pause_s = min(usual_s, 2)

    @staticmethod
    def _release(remote: Remote) -> None:
        remote.precondition = ":"
        try:
            remote.ask("release", timeout_s=_RESTORE_TIMEOUT_S, patience_s=5)
        except HostError as error:
            raise HostError(
                f"{error}\n{remote.name} may not be restored. It restores itself when its lease "
                "runs out; or run: labctl restore"
            ) from None


@contextmanager
def watching() -> Iterator[Callable[[], None]]:
    """For work that reaches the hosts otherwise than by requests, which check the lease themselves.

    Yields a function that raises HostError once somebody has ended a lease of this process.
    """
    done = threading.Event()
    losses: list[str] = []

    def watch(remote: Remote) -> None:
        while not losses:
            try:
                remote.ask(":", timeout_s=15, patience_s=0, cancelled=done)
            except HostError as error:  # or else it may be rebooting
                if _ENDED in str(error):
                    losses.append(str(error))
            except CancelledError:
                return
            if done.wait(_WATCH_S):
                return

    def require_leases() -> None:
        if losses:
            raise HostError(losses[0])

    watchers = [threading.Thread(target=watch, args=(each,), daemon=True) for each in _leased]
    for watcher in watchers:
        watcher.start()
    try:
        yield require_leases
    finally:
        done.set()
        for watcher in watchers:
            watcher.join()


def _who() -> str:
    return f"{getpass.getuser()}@{socket.gethostname()}"
