"""Runs iperf3, holds it from when its streams are open until a set time, and ends it at another.

Usage: hold.py RELEASE END STREAMS COMMAND..., with both times in seconds from the trial's start.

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


def trials_start() -> float:
    """On the monotonic clock."""
    text = ""
    while not text.endswith("\n"):  # the other host may be the first to learn of it
        if os.path.exists(T0_FILE):  # noqa: PTH110 (pathlib is slow to import)
            with open(T0_FILE) as file:  # noqa: PTH123
                text = file.read()
        time.sleep(0.01)
    return time.monotonic() + int(text) / 1e9 - time.time()


def sleep_until(due: float) -> None:
    # Before Python 3.11, a sleep may overshoot by a thousandth, so the last one is short.
    for early in (60, 0.2, 0):
        time.sleep(max(0, due - early - time.monotonic()))


def main() -> None:
    release_s, end_s = map(float, sys.argv[1:3])
    process, output = launch(sys.argv[4:])
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # iperf3 gets it too, and then reports
    if await_streams(process, output, int(sys.argv[3])):
        fcntl.fcntl(output, fcntl.F_SETFL, 0)
        zero = trials_start()
        sleep_until(zero + release_s)
        os.kill(process, signal.SIGCONT)
        signal.signal(signal.SIGALRM, lambda *_: os.kill(process, signal.SIGTERM))
        signal.setitimer(signal.ITIMER_REAL, max(zero + end_s - time.monotonic(), 1e-3))
    for said in iter(lambda: os.read(output, 65536), b""):
        os.write(1, said)


if __name__ == "__main__":
    main()
