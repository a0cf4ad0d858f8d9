"""Usage: python3 -m generator send|receive KEY=VALUE...

It gets ready, waits for T0 to be written to raw/t0, and prints a line at each tick.
"""

import os
import sys
import time

from .datagrams import DatagramReceiver, DatagramSender
from .end import End, Order, Receiver
from .on_off import OnOffSender
from .round_trips import RoundTrips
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
    print(kind, " ".join(f"{key}={value}" for key, value in facts.items()))


def measure(end: End, job: Order) -> None:
    print("ready", file=sys.stderr, flush=True)
    end.zero = await_t0()
    worker, round_trips = end.spawn(end.run), RoundTrips(end)
    for tick in range(job.first_tick, job.last_tick + 1):
        due = min(tick * job.interval, job.duration)
        round_trips.look_until(due)
        end.wait_until(due)
        with end.lock:
            if end.failure:
                sys.exit(end.failure)
            sample = end.sample()
            # Taken after the counters, so that a delay can never inflate a rate.
            time_s = end.completed_at or end.now()
            say("sample", dict(sample, time_s=f"{time_s:.9f}"))
            if end.completed_at or tick == job.last_tick:
                for transfer in end.transfers(time_s):
                    say("transfer", transfer)
                for look_s, rtt_us in round_trips.looks:
                    if rtt_us:
                        say("look", {"time_s": f"{look_s:.6f}", "rtt_us": rtt_us})
                say("end", dict(end.summary(), complete=int(bool(end.completed_at))))
                break
    sys.stdout.flush()
    if job.stops and not isinstance(end, Receiver):
        os._exit(0)  # which resets its connections, even those that a thread is writing to
    worker.join(LINGER_S)


def end_of(job: Order, sends: bool) -> End:
    """The kinds that draw at random are imported late, since that is slow."""
    if job.protocol == "udp":
        return DatagramSender(job) if sends else DatagramReceiver(job)
    if job.every:
        from .short_flows import ShortFlowReceiver, ShortFlowSender

        return ShortFlowSender(job) if sends else ShortFlowReceiver(job)
    if job.request:
        from .exchanges import Requester, Responder

        return Responder(job) if sends else Requester(job)
    if not sends:
        return TransferReceiver(job)
    return OnOffSender(job) if job.on else TransferSender(job)


def main() -> None:
    sends, job = sys.argv[1] == "send", Order(sys.argv[2:])
    try:
        measure(end_of(job, sends), job)
    except OSError as error:
        sys.exit(f"{job.protocol}: {error}")


if __name__ == "__main__":
    main()
