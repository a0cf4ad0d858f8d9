"""Usage: python3 -m generator send|receive KEY=VALUE...

It gets ready, waits for T0 to be written to raw/t0, and prints a line at each tick.
"""

import sys
import time

from .datagrams import DatagramReceiver, DatagramSender
from .end import End, Order
from .transfers import TransferReceiver, TransferSender

T0_FILE = "raw/t0"
LINGER_S = 0.25  # so that the other end takes its last sample of an open connection


def await_t0() -> float:
    """On the monotonic clock, since the wall clock may be stepped."""
    while True:
        try:
            with open(T0_FILE) as file:  # noqa: PTH123 (pathlib is slow to import)
                text = file.read()
        except FileNotFoundError:
            text = ""
        if text.endswith("\n"):
            return time.monotonic() + int(text) / 1e9 - time.time()
        time.sleep(0.05)


def say(kind: str, facts: "dict[str, object]") -> None:
    print(kind, *(f"{key}={value}" for key, value in facts.items()))


def measure(end: End, job: Order) -> None:
    print("ready", file=sys.stderr, flush=True)
    end.zero = await_t0()
    worker = end.spawn(end.run)
    for tick in range(job.first_tick, job.last_tick + 1):
        end.wait_until(min(tick * job.interval, job.duration))
        with end.lock:
            if end.failure:
                sys.exit(end.failure)
            sample = end.sample()
            # Taken after the counters, so that a delay can never inflate a rate.
            say("sample", dict(sample, time_s=f"{end.completed_at or end.now():.9f}"))
            if end.completed_at or tick == job.last_tick:
                say("end", dict(end.summary(), complete=int(bool(end.completed_at))))
                break
    sys.stdout.flush()
    worker.join(LINGER_S)


def main() -> None:
    sends, job = sys.argv[1] == "send", Order(sys.argv[2:])
    try:
        if job.protocol == "udp":
            measure(DatagramSender(job) if sends else DatagramReceiver(job), job)
        else:
            measure(TransferSender(job) if sends else TransferReceiver(job), job)
    except OSError as error:
        sys.exit(f"{job.protocol}: {error}")


if __name__ == "__main__":
    main()
