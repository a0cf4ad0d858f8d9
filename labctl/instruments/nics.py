"""What a test interface's hardware is, and what it counted during a trial."""

import re
from dataclasses import dataclass
from pathlib import Path

# `ethtool -S` has other names with each driver. {0} is rx or tx. A port counts by the first.
_PAUSE_COUNTERS = (
    "{0}_flow_control_xoff",  # e1000e, igb, ixgbe
    "port.link_xoff_{0}",  # i40e
    "link_xoff_{0}.nic",  # ice
    "{0}_pause_ctrl_phy",  # mlx5
    "{0}_pause",  # mlx4
    "{0}_pause_frames",  # bnxt, bnx2x, cxgb4
    "{0}_xoff_frames",  # bnx2
    "{0}_xoff_pause_rcvd",  # tg3
    "{0}_xoff_sent",  # tg3
)
_WITHOUT_HARDWARE = re.compile(r"^    (veth|tun) ", re.M)

Port = dict[str, str]


@dataclass(frozen=True)
class Nic:
    """None is what its driver does not tell. A bond's ports are taken together."""

    has_hardware: bool
    is_recorded: bool = True
    """False for a trial that was stored without these facts."""
    sends_bundles: bool = False
    driver: str | None = None
    driver_version: str | None = None
    firmware: str | None = None
    speed_bps: int | None = None
    heeds_pause: bool | None = None
    sends_pause: bool | None = None
    pauses_received: int | None = None
    pauses_sent: int | None = None
    length_errors: int | None = None
    crc_errors: int | None = None
    missed: int | None = None
    """Packets that found no room in the NIC or its ring."""


def read_nics(raw: Path, interfaces: list[str]) -> dict[str, Nic]:
    links = _sections((raw / "links").read_text(errors="replace"), r"^\d+: ([^:@\s]+)")
    is_recorded = (raw / "nics-after").exists()
    before, after = (_ports(raw / f"nics-{w}") if is_recorded else {} for w in ("before", "after"))
    nics = {}
    for name in interfaces:
        link = links.get(name, "")
        segments, kind = re.search(r" gso_max_segs (\d+)", link), _WITHOUT_HARDWARE.search(link)
        bundles = bool(segments and segments[1] != "1")
        if after.get(name):
            nics[name] = _nic(before[name], after[name], bundles)
        else:
            may_have_hardware = not is_recorded and not kind
            nics[name] = Nic(may_have_hardware, is_recorded, bundles, kind[1] if kind else None)
    return nics


def _sections(text: str, heading: str) -> dict[str, str]:
    _, *parts = re.split(heading, text, flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _ports(file: Path) -> dict[str, list[Port]]:
    """By interface."""
    interfaces = _sections(file.read_text(errors="replace"), r"^interface: (\S+)$")
    return {
        interface: [
            dict(re.findall(r"^[ \t]*([^:\n]+?)[ \t]*:[ \t]*(.*)", port, re.M))
            for port in _sections(text, r"^port: (\S+)$").values()
        ]
        for interface, text in interfaces.items()
    }


def _nic(before: list[Port], after: list[Port], sends_bundles: bool) -> Nic:
    def text(key: str) -> str | None:
        told = (port.get(key, "").strip() for port in after)
        return " / ".join(dict.fromkeys(each for each in told if each not in ("", "N/A"))) or None

    def change(*names: str) -> int | None:
        total = 0
        for old, new in zip(before, after, strict=False):
            name = next((name for name in names if name in old and name in new), None)
            if name is None:
                return None
            total += max(0, int(new[name]) - int(old[name]))  # a reset may clear a counter
        return total

    def is_on(way: str) -> bool | None:
        # What the two ends agreed on counts, where they negotiate.
        states = [port.get(f"{way} negotiated", port.get(way)) for port in after]
        return "on" in states if any(states) else None

    speeds = [int(port.get("speed", 0)) for port in after]
    return Nic(
        has_hardware=True,
        sends_bundles=sends_bundles,
        driver=text("driver"),
        driver_version=text("version"),
        firmware=text("firmware-version"),
        speed_bps=sum(speed for speed in speeds if speed > 0) * 10**6 or None,
        heeds_pause=is_on("RX"),
        sends_pause=is_on("TX"),
        pauses_received=change(*(name.format("rx") for name in _PAUSE_COUNTERS)),
        pauses_sent=change(*(name.format("tx") for name in _PAUSE_COUNTERS)),
        length_errors=change("rx_length_errors"),
        crc_errors=change("rx_crc_errors"),
        missed=change("rx_missed_errors"),
    )
