"""Usage: python3 -m supervisor KEY=VALUE...

It starts a server at once, and a client at the flow's start. It says "ready", waits for T0 to be
written to raw/t0, and prints a line of JSON at each tick and one at the end.
"""

import json
import os
import shutil
import signal
import sys
import tempfile
import time
from contextlib import suppress

from . import connections, qlog
from .order import Order
from .watch import STEP_S, Watch

LISTENING_S = 30


def await_listening(watch: Watch) -> "str | None":
    """Returns what is wrong."""
    order, deadline = watch.order, time.monotonic() + LISTENING_S
    while not connections.is_listening(order.port, order.is_tcp):
        if watch.family.has_ended:
            return f"ended with status {watch.family.status} before it listened"
        if watch.is_dismissed or time.monotonic() > deadline:
            transport = "TCP" if order.is_tcp else "UDP"
            return f"hangs: it did not listen on {transport} port {order.port} in {LISTENING_S} s"
        watch.serve(time.monotonic() + 5 * STEP_S)
    return None


def await_start(watch: Watch) -> float:
    """The trial's, on the monotonic clock, since the wall clock may be stepped."""
    while not watch.is_dismissed:
        with suppress(FileNotFoundError), open("raw/t0") as file:
            t0 = file.read()
            if t0.endswith("\n"):
                return time.monotonic() + int(t0) / 1e9 - time.time()
        watch.serve(time.monotonic() + 2 * STEP_S)
    return time.monotonic()


def wait_until(watch: Watch, due: float) -> bool:
    """Returns whether the flow goes on."""
    while not (watch.is_dismissed or watch.is_complete):
        if time.monotonic() >= due:
            return True
        watch.serve(due)
    return False


def measure(watch: Watch, zero: float, folder: str, qlogs: str) -> "dict[str, object]":
    """Returns how the program fared until the flow's end."""
    order, late_s = watch.order, 0.0
    if not order.is_server and wait_until(watch, zero + order.start_s):
        late_s = time.monotonic() - zero - order.start_s
        watch.start(folder, qlogs)
    for tick_s in order.ticks_s:
        goes_on = wait_until(watch, zero + tick_s)
        # The time is taken after the counters, so that a delay can never inflate a rate.
        print(json.dumps(dict(watch.sample(), time_s=round(time.monotonic() - zero, 6))))
        if not goes_on:
            break
    fate = {"late_s": late_s, "is_busy": "R" in watch.family.members().values()}
    deadline = time.monotonic() + order.linger_s
    while not (watch.is_dismissed or watch.family.has_ended) and time.monotonic() < deadline:
        watch.serve(deadline)
    ended_s = watch.ended_at and round(watch.ended_at - zero, 6)
    rtts = [(round(time_at - zero, 4), rtt_s) for time_at, rtt_s in watch.rtts]
    return dict(fate, rtts=rtts, ended_s=ended_s, status=watch.family.status)


def start_follower(order: Order, qlogs: str) -> "tuple[int, int]":
    """A process of its own, so that it delays no sample. Returns it, and the pipe that ends it."""
    reader, writer = os.pipe()
    follower = os.fork()
    if not follower:
        os.close(writer)
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        qlog.follow(qlogs, reader, f"raw/{order.name}.qlog.csv", order.qlog_rtt_unit_s)
        os._exit(0)
    return follower, writer


def make_folder(order: Order) -> str:
    """lib.sh removes it."""
    folder = f"{order.name}.work"
    if not order.files:
        os.mkdir(folder)
        return folder
    shutil.copytree(order.files, folder)
    for parent, _, names in os.walk(folder):
        for name in names:
            os.chmod(os.path.join(parent, name), 0o755)
    return folder


def supervise(order: Order, qlogs: str) -> None:
    folder = make_folder(order)
    follower, ending = start_follower(order, qlogs) if order.follows_qlog else (0, 0)
    with suppress(PermissionError):  # so that a program that spins cannot keep us waiting
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))
    watch = Watch(order, spared=follower)
    try:
        if order.is_server:
            watch.start(folder, qlogs)
        problem = await_listening(watch) if order.is_server else None
        if not problem:
            print("ready", file=sys.stderr, flush=True)
            zero = await_start(watch)
            fate = measure(watch, zero, folder, qlogs)
    finally:
        watch.stop()
    if problem:
        if follower:  # or it would complain, after us, that its folder has gone
            os.kill(follower, signal.SIGKILL)
        sys.exit(problem)
    if follower:
        with suppress(BrokenPipeError, ChildProcessError):  # its missing file will tell
            os.write(ending, str(zero).encode())
            os.waitpid(follower, 0)
    total = watch.text.last_match(order.total) if order.total else None
    fate.update(total=total, cpu_s=watch.family.cpu_s, missed=watch.wire.missed())
    print(json.dumps(dict(watch.sample(), **fate, **order.facts)))


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="labctl-qlog-") as qlogs:
        supervise(Order(sys.argv[1:]), qlogs)


main()
