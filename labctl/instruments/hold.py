"""Runs iperf3, and holds it from when its streams are open until a set time.

Usage: hold.py SECONDS_FROM_T0 STREAMS COMMAND...

iperf3 prints a line as each stream opens. The kernel is told to stop it at every write to its
output, so it can be left stopped after the last of those lines, before it has sent any data.

It runs on the hosts, so it needs only the standard library of Python 3.6.
"""

import fcntl
import os
import signal
import sys
import time

T0_FILE = "raw/t0"
OPENED = b" connected to "


def launch(command: "list[str]") -> "tuple[int, int]":
    """Returns the process, and its output."""
    output, its_end = os.pipe()
    process = os.fork()
    if not process:
        fcntl.fcntl(output, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(output, fcntl.F_SETSIG, signal.SIGSTOP)
        fcntl.fcntl(output, fcntl.F_SETFL, os.O_ASYNC)
        os.dup2(its_end, 1)
        os.execvp(command[0], command)
    os.close(its_end)
    return process, output


def await_streams(process: int, output: int, streams: int) -> bool:
    """Returns False if the process ended first."""
    while os.WIFSTOPPED(os.waitpid(process, os.WUNTRACED)[1]):
        said = os.read(output, 65536)
        os.write(1, said)
        streams -= said.count(OPENED)
        if streams <= 0:
            return True
        os.kill(process, signal.SIGCONT)
    return False


def sleep_until(seconds_from_t0: float) -> None:
    text = ""
    while not text.endswith("\n"):  # the other host may be the first to learn of it
        if os.path.exists(T0_FILE):  # noqa: PTH110 (pathlib is slow to import)
            with open(T0_FILE) as file:  # noqa: PTH123
                text = file.read()
        time.sleep(0.01)
    due = time.monotonic() + int(text) / 1e9 - time.time() + seconds_from_t0
    # Before Python 3.11, a sleep may overshoot by a thousandth, so the last one is short.
    for early in (60, 0.2, 0):
        time.sleep(max(0, due - early - time.monotonic()))


def main() -> None:
    process, output = launch(sys.argv[3:])
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # iperf3 gets it too, and then reports
    if await_streams(process, output, int(sys.argv[2])):
        fcntl.fcntl(output, fcntl.F_SETFL, 0)
        sleep_until(float(sys.argv[1]))
        os.kill(process, signal.SIGCONT)
    for said in iter(lambda: os.read(output, 65536), b""):
        os.write(1, said)


if __name__ == "__main__":
    main()
