"""A header-only capture at a sender."""

import re
from pathlib import Path

from labctl.emulators.shell import command
from labctl.plan.trial import Setup

OUTPUT = "capture.pcap"
_SNAP_BYTES = 96  # Ethernet, IPv4 and the longest TCP header
_BUFFER_KIB = 32768


def arm(setup: Setup, interface: str, deadline_s: float) -> list[str]:
    ports = f"tcp portrange {setup.flows[0].port}-{setup.flows[-1].port}"
    # To standard output and as root, so that neither AppArmor nor the folder's owner matters.
    tcpdump = ["stdbuf", "-o1M", "tcpdump", "-npi", interface, "-Z", "root", "-w", "-"]
    return [
        command("start", OUTPUT, deadline_s, *tcpdump, "-s", _SNAP_BYTES, "-B", _BUFFER_KIB, ports),
        command("await", OUTPUT, "has_said", OUTPUT, "listening on"),
    ]


def collect() -> list[str]:
    return [
        "pause 1.1 # the kernel hands tcpdump its last packets after a second",
        command("stop", OUTPUT),
        "tcpdump --version &>>raw/versions",
    ]


def dropped_packets(raw: Path) -> int:
    said = (raw / f"{OUTPUT}.err").read_text(errors="replace")
    count = re.search(r"^([0-9]+) packets? dropped by kernel", said, re.M)
    if count is None:
        raise ValueError(f"tcpdump did not finish: {said.strip().splitlines()[-1:]}")
    return int(count[1])
