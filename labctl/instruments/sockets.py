"""The kernel's per-socket counters, which the rates of iperf's flows are computed from."""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from labctl.errors import TrialError
from labctl.instruments import sample_sockets
from labctl.plan.flow import Flow
from labctl.plan.trial import Setup
from labctl.shell import command

PROGRAM = Path(sample_sockets.__file__)
OUTPUT = "sockets.csv"
STARTS = Path(sample_sockets.STARTS_FILE).name
RTTS = Path(sample_sockets.RTTS_FILE).name


class Socket(NamedTuple):
    local_port: int
    peer: str
    peer_port: int
    algorithm: str
    send_buffer: int
    receive_buffer: int
    mss: int
    sacked: int
    path_mtu: int
    rtt_us: int
    ssthresh: int
    cwnd: int
    retransmissions: int
    bytes_acked: int
    bytes_received: int
    state: str = ""
    """For tcp_state; older trials did not record it."""


@dataclass
class Sample:
    time_s: float
    sockets: list[Socket] = field(default_factory=list)


class Look(NamedTuple):
    """At a flow's streams, around its start."""

    time_s: float
    sending: int
    retransmissions: int
    setup_bytes: int
    """The least that any has written."""


def go(setup: Setup, host: str, deadline_s: float) -> str:
    starts = {f.port: f"{f.port},{f.start_s},{f.streams}" for f in setup.flows if f.sender == host}
    own = (flow for flow in setup.flows if host in (flow.sender, flow.receiver))
    ports = [starts.get(flow.port, flow.port) for flow in own if flow.driver.is_sampled]
    version = 6 if setup.link.ipv6 else 4
    launch = command("start", OUTPUT, deadline_s, "python3", "-I", "-S", PROGRAM.name)
    return f'{launch} "$T0" {command(setup.duration_s, setup.interval_s, version, *ports)}'


def read_samples(raw: Path, setup: Setup) -> list[Sample]:
    """Every sample of the trial. Raises TrialError if any is missing or cut short."""
    text = (raw / OUTPUT).read_text()
    samples: dict[str, Sample] = {}
    for row in csv.DictReader(text.splitlines()):
        sample = samples.setdefault(row["tick"], Sample(float(row["time_s"] or "")))
        if row["local_port"]:
            row.setdefault("sacked", "0")  # method 1 did not record it
            row.setdefault("state", "")
            kinds = Socket.__annotations__.items()
            sample.sockets.append(Socket(*(kind(row[name] or "") for name, kind in kinds)))
    expected = sample_sockets.tick_count(setup.duration_s, setup.interval_s)
    if len(samples) != expected or not text.endswith("\n"):
        raise TrialError(f"{OUTPUT} ends after {len(samples)} of {expected} samples")
    return list(samples.values())


def read_rtts(raw: Path, flow: Flow) -> list[tuple[float, float]]:
    """Times and round trips from the flow's start; none for a trial that was stored without."""
    if not (raw / RTTS).exists():
        return []
    with (raw / RTTS).open() as file:
        own = (row for row in csv.DictReader(file) if int(row["port"]) == flow.port)
        looks = [(float(row["time_s"]), int(row["rtt_us"]) / 1e6) for row in own]
    return [look for look in looks if look[0] >= flow.start_s]


def read_start(raw: Path, flow: Flow) -> list[Look]:
    with (raw / STARTS).open() as file:
        looks = [
            Look(float(row["time_s"]), *(int(row[name]) for name in Look._fields[1:]))
            for row in csv.DictReader(file)
            if int(row["port"]) == flow.port
        ]
    if not looks:
        raise TrialError(f"{STARTS} has nothing of flow {flow.index}")
    return looks
