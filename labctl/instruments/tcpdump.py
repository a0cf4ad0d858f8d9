"""A header-only capture at a sender."""

import re
import struct
from pathlib import Path

from labctl.errors import TrialError, last_line
from labctl.plan.trial import Setup
from labctl.shell import command

OUTPUT = "capture.pcap"
_UNREAD = {"udp", "quic"}  # their headers tell nothing of the transfer
_SNAP_BYTES = 96  # Ethernet, IPv4 and the longest TCP header, with its SACK blocks
_LONG_SNAP_BYTES = 128  # with IPv6, or the header of a capture on all interfaces
_SCTP_SNAP_BYTES = 256  # 40 gap blocks or more
_BUFFER_KIB = 32768
_FILE_HEADER_BYTES, _PACKET_HEADER_BYTES = 24, 16


def capturing_hosts(setup: Setup) -> list[str]:
    return list(dict.fromkeys(flow.sender for flow in setup.flows if flow.protocol not in _UNREAD))


def arm(setup: Setup, host: str, interfaces: list[str], deadline_s: float) -> list[str]:
    protocols = sorted({flow.protocol for flow in setup.flows} - _UNREAD)
    ours = f"portrange {setup.flows[0].port}-{setup.flows[-1].port}"
    ports = " or ".join(f"{protocol} {ours}" for protocol in protocols)
    if host in setup.receivers:  # seen from here, the flows that arrive would give wrong figures
        sent = (f for f in setup.flows if f.sender == host and f.protocol in protocols)
        ports = " or ".join(f"{flow.protocol} port {flow.port}" for flow in sent)
    interface = interfaces[0] if len(interfaces) == 1 else "any"
    snap = _LONG_SNAP_BYTES if setup.link.ipv6 or interface == "any" else _SNAP_BYTES
    snap = _SCTP_SNAP_BYTES if "sctp" in protocols else snap
    # To standard output, since tcpdump gives up root and could not then open the file.
    # With -Z root, Ubuntu 24.04's first tcpdump crashes.
    tcpdump = ["stdbuf", "-o1M", "tcpdump", "-npi", interface, "-w", "-"]
    sizes: list[str | int] = ["-s", snap, "-B", _BUFFER_KIB]
    return [
        command("start_confined", OUTPUT, deadline_s, *tcpdump, *sizes, ports),
        command("await", OUTPUT, "has_said", OUTPUT, "listening on"),
    ]


def collect() -> list[str]:
    return [
        "wait_after_traffic 1100000000 # the kernel holds packets back from tcpdump for a second",
        command("stop", OUTPUT),
        "tcpdump --version &>>raw/versions",
    ]


def dropped_packets(raw: Path) -> int:
    said = (raw / f"{OUTPUT}.err").read_text(errors="replace")
    count = re.search(r"^([0-9]+) packets? dropped by kernel", said, re.M)
    if count is None:
        file = f"hosts/{raw.parent.name}/raw/{OUTPUT}.err"
        last = last_line(said)
        raise TrialError(f"tcpdump did not finish, or {file} is cut short: it ends with '{last}'")
    return int(count[1])


def lacks_packets(raw: Path) -> bool:
    """Whether the capture holds fewer whole packets than tcpdump said that it wrote."""
    said = (raw / f"{OUTPUT}.err").read_text(errors="replace")
    count = re.search(r"^([0-9]+) packets? captured", said, re.M)
    with (raw / OUTPUT).open("rb") as file:
        heading = file.read(_FILE_HEADER_BYTES)
        length = struct.Struct(">8xI4x" if heading.startswith(b"\xa1\xb2") else "<8xI4x")
        for _ in range(int(count[1]) if count else 0):
            if len(header := file.read(_PACKET_HEADER_BYTES)) < _PACKET_HEADER_BYTES:
                return True
            file.seek(length.unpack(header)[0], 1)
        return len(heading) < _FILE_HEADER_BYTES or file.tell() > (raw / OUTPUT).stat().st_size
