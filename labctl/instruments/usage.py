"""What a host's CPUs and interfaces did between the start of the traffic and its end."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from labctl.parts.emulator import Step
from labctl.plan.trial import Setup

_AHEAD_S = 0.05  # so that it delays no flow's start
_START, _END = "usage-start", "usage-end"


class Device(NamedTuple):
    rx_bytes: int
    rx_packets: int
    tx_bytes: int
    tx_packets: int
    errors: int
    drops: int
    rx_drops: int
    rx_multicast: int
    tx_drops: int


class Core(NamedTuple):
    """In clock ticks."""

    busy: int
    in_kernel: int
    total: int


@dataclass(frozen=True)
class Usage:
    end_s: float
    """From the trial's start."""
    devices: dict[str, Device]
    cores: dict[int, Core]


def steps(setup: Setup) -> list[Step]:
    end = [] if setup.ends_by_size else [(setup.duration_s, [f"record_usage {_END}"])]
    return [(-_AHEAD_S, [f"record_usage {_START}"]), *end]


def collect(setup: Setup) -> list[str]:
    return [f"record_usage {_END}"] if setup.ends_by_size else []


def read_usage(raw: Path) -> Usage | None:
    """None for a trial that was stored without it."""
    if not (raw / _START).exists():
        return None
    before, after = ((raw / name).read_text() for name in (_START, _END))
    devices, cores = (_changes(rows, before, after) for rows in (r"^ *(\S+):", r"^cpu(\d+) "))
    return Usage(
        end_s=int(after.split()[-1]) / 1e6 - int((raw / "t0").read_text()) / 1e9,
        devices={name: _device(row) for name, row in devices.items()},
        cores={int(number): _core(row) for number, row in cores.items()},
    )


def _changes(label: str, before: str, after: str) -> dict[str, list[int]]:
    old, new = (dict(re.findall(rf"{label}([ \d]+)$", text, re.M)) for text in (before, after))
    return {
        name: [int(b) - int(a) for a, b in zip(old[name].split(), row.split(), strict=True)]
        for name, row in new.items()
        if name in old
    }


def _device(row: list[int]) -> Device:
    """A line of /proc/net/dev. Drivers differ in which of its columns they count an error in."""
    rx_bytes, rx_packets, rx_errors, rx_drops, overruns, frame_errors = row[:6]
    tx_bytes, tx_packets, tx_errors, tx_drops, underruns, collisions, carrier_errors = row[8:15]
    errors = max(rx_errors, frame_errors) + max(tx_errors, underruns + collisions + carrier_errors)
    drops = max(rx_drops, overruns) + tx_drops
    carried = rx_bytes, rx_packets, tx_bytes, tx_packets
    return Device(*carried, errors, drops, rx_drops, row[7], tx_drops)


def _core(row: list[int]) -> Core:
    """A line of /proc/stat. Time that a hypervisor stole counts as busy."""
    _, _, system, idle, waiting, irq, softirq, _ = ticks = row[:8]
    return Core(sum(ticks) - idle - waiting, system + irq + softirq, sum(ticks))
