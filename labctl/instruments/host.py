"""What a host was during a trial: kernel, settings, queues, counters and tool versions."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from labctl.shell import command

QDISCS_BEFORE = "tc -s qdisc show >raw/qdiscs-before"


def counters(when: Literal["before", "after"], interfaces: Iterable[str]) -> list[str]:
    interfaces = list(interfaces)
    changes = (f"/sys/class/net/{interface}/carrier_changes" for interface in interfaces)
    return [
        f"show /proc/net/netstat /proc/net/snmp >raw/counters-{when}",
        f"{command('show', '/proc/sys/kernel/random/boot_id', *changes)} >raw/carrier-{when}",
        command("record_nics", when, *interfaces),
    ]


def flush(ipv6: bool) -> list[str]:
    return [
        f"as_root write_value /proc/sys/net/ipv{6 if ipv6 else 4}/route/flush 1",
        "as_root ip tcp_metrics flush all # the route flush leaves TCP's cache alone",
    ]


def collect() -> list[str]:
    return [
        "show /proc/sys/kernel/{osrelease,random/boot_id} >raw/kernel",
        "tc -s qdisc show >raw/qdiscs",
        "ip -s -d link show >raw/links",
        # The Fast Open key is a secret.
        "grep -s --exclude='*_key' '' /proc/sys/net/{core/*,ipv4/tcp_*} >raw/sysctls || true",
        "tc -V >>raw/versions",
    ]


def versions(programs: Iterable[str]) -> list[str]:
    return [f"{command(program, '--version')} &>>raw/versions || true" for program in programs]


def kernel_release(raw: Path) -> str:
    return (raw / "kernel").read_text(errors="replace").partition("\n")[0]


def link_dropped(raw: Path) -> bool:
    """Whether a test interface lost its carrier during the trial, or the host rebooted."""
    return (raw / "carrier-before").read_text() != (raw / "carrier-after").read_text()


def qdisc_bytes(raw: Path) -> dict[tuple[str, str], int]:
    """What each qdisc had sent, by device and kind."""
    found = re.findall(
        r"^qdisc (\S+) \S+ dev (\S+).*\n Sent (\d+)", (raw / "qdiscs").read_text(), re.M
    )
    return {(device, kind): int(sent) for kind, device, sent in found}


def queue_drops(raw: Path) -> dict[str, int]:
    """During the trial, by device; nothing for a trial that did not record them before."""
    if not (raw / "qdiscs-before").exists():
        return {}
    before, after = _root_drops(raw / "qdiscs-before"), _root_drops(raw / "qdiscs")
    return {device: count - before.get(device, 0) for device, count in after.items()}


def _root_drops(file: Path) -> dict[str, int]:
    pattern = r"^qdisc \S+ \S+ dev (\S+) root.*\n Sent .*\(dropped (\d+)"
    return {device: int(count) for device, count in re.findall(pattern, file.read_text(), re.M)}


def changed_qdiscs(raw: Path, as_set: str) -> set[str]:
    """The devices whose qdiscs ended the trial otherwise than the file `as_set` has them."""
    if not (raw / "qdiscs-before").exists():
        return set()
    before, after = (_qdiscs((raw / name).read_text()) for name in (as_set, "qdiscs"))
    return {device for _, device, _ in before ^ after}


def _qdiscs(text: str) -> set[tuple[str, str, str]]:
    settings = re.sub(r" (refcnt|direct_packets_stat) \d+", "", text)
    return set(re.findall(r"^qdisc (\S+ \S+) dev (\S+) (.*)", settings, re.M))


def paced_devices(raw: Path) -> set[str]:
    return set(
        re.findall(r"^qdisc fq \S+ dev (\S+) .* maxrate ", (raw / "qdiscs").read_text(), re.M)
    )


def program_cpus(raw: Path) -> str | None:
    """Those that the tuning chose."""
    file = raw / "program-cpus"
    return file.read_text().strip() if file.exists() else None


def skipped_steps(raw: Path) -> list[str]:
    file = raw / "skipped"
    return file.read_text().splitlines() if file.exists() else []


def counter_change(raw: Path, name: str) -> int:
    return _counters(raw / "counters-after")[name] - _counters(raw / "counters-before")[name]


def _counters(file: Path) -> dict[str, int]:
    lines = [line.split()[1:] for line in file.read_text().splitlines()]
    return {
        name: int(value)
        for names, values in zip(lines[::2], lines[1::2], strict=True)
        for name, value in zip(names, values, strict=True)
    }
