"""What a host was during a trial: kernel, settings, queues, counters and tool versions."""

from collections.abc import Iterable
from pathlib import Path

from labctl.emulators.shell import command


def counters_before() -> list[str]:
    return ["cat /proc/net/netstat /proc/net/snmp >raw/counters-before"]


def flush() -> list[str]:
    return [
        "as_root write_value /proc/sys/net/ipv4/route/flush 1",
        "as_root ip tcp_metrics flush all # the route flush leaves TCP's cache alone",
    ]


def collect(programs: Iterable[str]) -> list[str]:
    return [
        "cat /proc/net/netstat /proc/net/snmp >raw/counters-after",
        "cat /proc/sys/kernel/{osrelease,random/boot_id} >raw/kernel",
        "tc -s qdisc show >raw/qdiscs",
        "ip -s -d link show >raw/links",
        # The Fast Open key is a secret.
        "grep -s --exclude='*_key' '' /proc/sys/net/{core/*,ipv4/tcp_*} >raw/sysctls || true",
        "tc -V >>raw/versions",
        *(f"{command(program, '--version')} &>>raw/versions || true" for program in programs),
    ]


def kernel_release(raw: Path) -> str:
    return (raw / "kernel").read_text().partition("\n")[0]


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
