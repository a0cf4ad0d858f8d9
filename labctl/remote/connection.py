"""One connection to a host, made again whenever it has dropped."""

import logging
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import IO, Protocol

import paramiko
from paramiko.hostkeys import HostKeyEntry

from labctl.errors import InputError
from labctl.remote.openssh import SshTarget

_KEEPALIVE_S = 5
_SILENCE_MS = 20_000
_WINDOW_BYTES = 16 << 20

# Otherwise its threads print a traceback whenever a connection drops.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class CommandStream(Protocol):
    """A running command's input, and its output and errors together."""

    def sendall(self, data: bytes, /) -> None: ...
    def recv(self, size: int, /) -> bytes: ...
    def settimeout(self, seconds: float, /) -> None: ...
    def shutdown(self, how: int, /) -> None: ...


class Connection(Protocol):
    def open(self, command: str) -> AbstractContextManager[CommandStream]:
        """Raises ConnectionError where trying again may help, and InputError where not."""

    def close(self) -> None: ...


class LocalConnection:
    """For `ansible_connection: local`."""

    @contextmanager
    def open(self, command: str) -> Iterator[CommandStream]:
        with _piped(["sh", "-c", command], errors=subprocess.STDOUT) as stream:
            yield stream

    def close(self) -> None:
        pass


class SshConnection:
    def __init__(self, target: SshTarget) -> None:
        self._target = target
        self._lock = threading.Lock()
        self._resources = ExitStack()
        self._transport: paramiko.Transport | None = None

    @contextmanager
    def open(self, command: str) -> Iterator[CommandStream]:
        transport = self._connected()
        try:
            channel = transport.open_session(_WINDOW_BYTES, timeout=self._target.timeout_s)
            channel.set_combine_stderr(True)
            channel.exec_command(command)
        except (paramiko.SSHException, EOFError, OSError) as error:
            transport.close()
            raise ConnectionError(str(error) or "the connection dropped") from None
        try:
            yield channel
        finally:
            with suppress(EOFError, OSError):
                channel.close()

    def close(self) -> None:
        with self._lock:
            self._resources.close()

    def _connected(self) -> paramiko.Transport:
        with self._lock:
            if self._transport is None or not self._transport.is_active():
                self._resources.close()
                self._transport = self._connect()
            return self._transport

    def _connect(self) -> paramiko.Transport:
        target, client = self._target, paramiko.SSHClient()
        for entry in filter(None, map(HostKeyEntry.from_line, target.known_keys)):
            client.get_host_keys().add(target.known_as, entry.key.get_name(), entry.key)
        if not client.get_host_keys():
            raise InputError(
                f"its host key is not in known_hosts; check and accept it: {target.by_hand}"
            )
        said = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        try:
            link = self._resources.enter_context(self._link(said))
            self._resources.callback(client.close)
            client.connect(
                target.known_as,
                sock=link,
                username=target.user,
                password=target.password,
                key_filename=target.key_files,  # type: ignore[arg-type, unused-ignore]
                look_for_keys=False,
                allow_agent=target.use_agent,
                timeout=target.timeout_s,
                banner_timeout=target.timeout_s,
            )
            if target.needs_sudo:
                self._require_sudo(client)
        except paramiko.BadHostKeyException:
            raise InputError(
                "its host key differs from the one in known_hosts; if it was reinstalled, run: "
                f"ssh-keygen -R '{target.known_as}'"
            ) from None
        except (paramiko.SSHException, EOFError, OSError, ValueError) as error:
            raise self._explain(error, client, said) from None
        transport = client.get_transport()
        assert transport is not None
        transport.set_keepalive(_KEEPALIVE_S)
        return transport

    def _require_sudo(self, client: paramiko.SSHClient) -> None:
        """Otherwise labctl would go on without root, where Ansible has it."""
        _, output, _ = client.exec_command("sudo -n bash -c :", timeout=self._target.timeout_s)
        output.read()
        status = output.channel.recv_exit_status()
        if status < 0:
            client.close()
            raise EOFError
        if status:
            raise InputError(
                "Ansible would give sudo a password, which labctl cannot; add "
                f"'{self._target.user} ALL=(ALL) NOPASSWD: ALL' to its sudoers, log in as root, "
                "or set 'ansible_become: false' to do without root"
            )

    def _link(self, errors: IO[bytes]) -> AbstractContextManager[socket.socket]:
        target = self._target
        if target.proxy:
            return _piped(target.proxy, errors)
        link = _dial(target)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Paramiko's keepalives expect no answer, so TCP has to notice a dead host.
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _SILENCE_MS)
        return link

    def _explain(self, error: Exception, client: paramiko.SSHClient, said: IO[bytes]) -> Exception:
        target, transport = self._target, client.get_transport()
        reached_login = transport is not None and transport.initial_kex_done
        if reached_login and (transport and transport.is_active()):
            if target.unused:
                return InputError(
                    f"it refuses the login of {target.user}, since labctl cannot follow "
                    f"{' or '.join(target.unused)}; remove that, and add the key to the agent "
                    "at $SSH_AUTH_SOCK"
                )
            password = "check ansible_password, or " if target.password else ""
            return InputError(
                f"it refuses the login of {target.user}; {password}add your key to the agent or "
                f"to its authorized_keys, and try: {target.by_hand}"
            )
        said.seek(0)
        cause = said.read().decode(errors="replace").strip() or str(error) or "it hung up"
        return ConnectionError(f"{' '.join(cause.split())}; try: {target.by_hand}")


def _dial(target: SshTarget) -> socket.socket:
    source = (target.source_address, 0) if target.source_address else None
    found = socket.getaddrinfo(target.hostname, None, target.family, socket.SOCK_STREAM)
    numeric = socket.NI_NUMERICHOST  # which keeps a link-local address's %interface
    *others, last = (socket.getnameinfo(each[4], numeric)[0] for each in found)  # type: ignore[arg-type, unused-ignore]
    for address in others:
        with suppress(OSError):
            return socket.create_connection((address, target.port), target.timeout_s, source)
    return socket.create_connection((last, target.port), target.timeout_s, source)


@contextmanager
def _piped(command: list[str], errors: IO[bytes] | int) -> Iterator[socket.socket]:
    """A process behind a socket. Ctrl-C does not reach it, since restoring still needs it."""
    ours, theirs = socket.socketpair()
    with theirs:
        end = theirs.fileno()
        process = subprocess.Popen(
            command, stdin=end, stdout=end, stderr=errors, start_new_session=True
        )
    try:
        with ours:
            yield ours
    finally:
        with suppress(PermissionError):  # it may be sudo, which ends by itself
            process.kill()
            process.wait()
