"""Requests to one host: shell sent through standard input, so that none is on a command line."""

import io
import shlex
import socket
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, TypeVar

from labctl.errors import CancelledError, InputError, LabctlError
from labctl.remote import openssh
from labctl.remote.connection import CommandStream, Connection, LocalConnection, SshConnection
from labctl.shell import command
from labctl.spec.inventory import InventoryHost
from labctl.store.durable import NO_ROOM

RECONNECT_PATIENCE_S = 60
_SHELL = """bash -c 'eval "$(cat)"'"""  # means the same to sh, csh and fish
_LIBRARY = "".join(Path(__file__).with_name(f).read_text() for f in ("agent.sh", "survey.sh"))
# Login scripts may print too, and only the last line shows that the answer is whole.
_BEGIN, _END = b"labctl-begin\n", b"\nlabctl-end "
_TRUE = ("true", "yes", "on", "1", "t", "y")  # as Ansible has it
_POLL_S = 0.1
_NEVER = threading.Event()

T = TypeVar("T")


class HostError(LabctlError):
    """A host refused a request, or could not be reached."""

    def __init__(self, message: str, hosts: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.hosts = set(hosts)


class Remote:
    def __init__(self, host: InventoryHost, token: str, secrets: Mapping[str, str]) -> None:
        self.name, self.host, self._secrets = host.name, host, secrets
        self.is_local = host.ansible.get("connection") == "local"
        folder = f"{host.lab.folder}/labctl-state"
        self._preamble = f"folder={shlex.quote(folder)} token={token}\n" + "".join(
            f"export {name}={shlex.quote(value)}\n" for name, value in secrets.items()
        )
        self._connection: Connection | None = None
        self._sudo = ""
        self.management_address = ""
        self.precondition = ":"
        """Shell that must succeed before each request."""

    @property
    def connection(self) -> Connection:
        if self._connection is None:
            local = self.is_local
            self._connection = (
                LocalConnection() if local else SshConnection(openssh.resolve(self.host))
            )
        return self._connection

    def log_in(self) -> None:
        """Connect, and use `sudo -n` from now on if that is needed and works."""
        become = self.host.ansible.get("become", str(not self.is_local)).lower()
        check = "[ $EUID != 0 ] && sudo -n bash -c : 2>/dev/null && echo sudo; echo $SSH_CONNECTION"
        self._sudo = ""
        words = self.ask(check if become in _TRUE else "echo $SSH_CONNECTION", patience_s=0).split()
        self._sudo = "sudo -n " if "sudo" in words else ""
        self.management_address = "" if self.is_local else "".join(words[-2:-1])

    def call(
        self, *words: str | int, timeout_s: float = 60, cancelled: threading.Event = _NEVER
    ) -> str:
        """Run one function of agent.sh."""
        return self.ask(command(*words), timeout_s=timeout_s, cancelled=cancelled)

    def ask(
        self,
        script: str,
        *,
        timeout_s: float = 60,
        patience_s: float = RECONNECT_PATIENCE_S,
        cancelled: threading.Event = _NEVER,
    ) -> str:
        output = io.BytesIO()
        self.stream(script, output, timeout_s, patience_s, cancelled)
        return self.redact(output.getvalue()).decode(errors="replace")

    def stream(
        self,
        script: str,
        output: IO[bytes],
        timeout_s: float,
        patience_s: float = RECONNECT_PATIENCE_S,
        cancelled: threading.Event = _NEVER,
    ) -> None:
        """Run `script`, again if the connection drops. `timeout_s` bounds each silence."""
        give_up = None
        while True:
            try:
                status = self._attempt(script, output, timeout_s, cancelled)
                break
            except InputError as error:
                raise HostError(f"{self.name}: {error}") from None
            except (OSError, EOFError) as error:
                if isinstance(error, OSError) and error.errno in NO_ROOM:
                    raise  # it is our disk, and not the connection
                give_up = give_up or time.monotonic() + patience_s
                if time.monotonic() >= give_up:
                    raise HostError(f"{self.name}: no connection: {error}") from None
                if cancelled.wait(0.5):
                    raise CancelledError from None
        if status:
            output.seek(max(0, output.tell() - 600))
            said = self.redact(output.read()).decode(errors="replace").strip()
            raise HostError(
                f"{self.name}: {' | '.join(said.splitlines()[-2:]) or 'a request failed'}"
            )

    def redact(self, text: bytes) -> bytes:
        for secret in filter(None, self._secrets.values()):
            text = text.replace(secret.encode(), b"***")
        return text

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _attempt(
        self, script: str, output: IO[bytes], timeout_s: float, cancelled: threading.Event
    ) -> int:
        output.seek(0)
        output.truncate()
        request = (
            f"{self._preamble}{_LIBRARY}\necho {_BEGIN.decode()}"
            f"(\n({self.precondition}) || exit\n{script}\n) 2>&1\n"
            f"printf '{_END.decode()}%03d' $?\n"
        )
        head, tail, tail_size = b"", b"", len(_END) + 3
        with self.connection.open(self._sudo + _SHELL) as stream:
            stream.settimeout(timeout_s)
            stream.sendall(request.encode())
            stream.shutdown(socket.SHUT_WR)
            while not (len(tail) == tail_size and tail.startswith(_END)):
                data = self._receive(stream, timeout_s, cancelled)
                if not data:
                    said = "" if _BEGIN in head else head.decode(errors="replace").strip()
                    raise ConnectionError(said or "it dropped")
                if _BEGIN not in head:
                    head += data
                    data = head.partition(_BEGIN)[2]
                data = tail + data
                output.write(data[:-tail_size])
                tail = data[-tail_size:]
        return int(tail[-3:])

    def _receive(
        self, stream: CommandStream, timeout_s: float, cancelled: threading.Event
    ) -> bytes:
        stream.settimeout(_POLL_S)
        deadline = time.monotonic() + timeout_s
        while time.monotonic() < deadline:
            if cancelled.is_set():
                raise CancelledError
            try:
                return stream.recv(1 << 20)
            except TimeoutError:
                continue
        self.close()
        raise HostError(f"{self.name}: no answer for {timeout_s:.0f} s")


def on_each(remotes: Iterable[Remote], action: Callable[[Remote], T]) -> dict[str, T]:
    """Act on all hosts at once. When all have ended, raise what went wrong on any of them."""
    remotes = list(remotes)
    with ThreadPoolExecutor(max(1, len(remotes))) as pool:
        futures = {remote.name: pool.submit(action, remote) for remote in remotes}
    errors = {name: error for name, future in futures.items() if (error := future.exception())}
    for error in errors.values():
        if not isinstance(error, HostError):
            raise error
    if errors:
        raise HostError("\n".join(map(str, errors.values())), errors)
    return {name: future.result() for name, future in futures.items()}
