"""A host's clock against the controller's, measured over the connection that is already there."""

import time

from labctl.remote.connection import CommandStream
from labctl.remote.host import HostError, Remote
from labctl.store.trial_folder import Clock

_EXCHANGES = 8
_ATTEMPTS = 3
_NOW = "${EPOCHREALTIME:-$(date +%s.%6N)}"
_ECHO_TIME = f"env LC_ALL=C bash -c 'while read -r _; do echo time {_NOW}; done'"


def measure_clock(remote: Remote) -> Clock:
    """The quickest exchange counts; its offset is right to within half its round trip."""
    for _ in range(_ATTEMPTS):
        try:
            with remote.connection.open(_ECHO_TIME) as stream:
                stream.settimeout(15)
                clocks = [_exchange(stream) for _ in range(_EXCHANGES)]
            return min(clocks, key=lambda clock: clock.error_ns)
        except (OSError, EOFError):
            remote.ask(":")  # waits for the connection to come back
    raise HostError(f"{remote.name}: its clock cannot be read")


def _exchange(stream: CommandStream) -> Clock:
    answer, sent = b"", time.time_ns()
    stream.sendall(b"\n")
    while not (b"time " in answer and answer.endswith(b"\n")):
        data = stream.recv(4096)
        if not data:
            raise EOFError
        answer += data
    received = time.time_ns()
    host_ns = int(answer.split()[-1].replace(b".", b"")) * 1000
    return Clock(offset_ns=host_ns - (sent + received) // 2, error_ns=(received - sent) // 2)
