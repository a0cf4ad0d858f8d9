"""A host's qdiscs and their counters, as tc listed them: in JSON, or by an older tc as text."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from labctl.errors import TrialError
from labctl.spec import units

BEFORE, AFTER = "qdiscs-before", "qdiscs"
RECORD_BEFORE = "record_first_qdiscs"

_AS_TEXT = re.compile(
    r"^qdisc (?P<kind>\S+) (?P<handle>\S+) (?:dev (?P<device>\S+) )?(?P<settings>.*)"
    r"(?:\n Sent (?P<bytes>\d+) bytes (?P<packets>\d+) pkt \(dropped (?P<drops>\d+).*)?"
    r"(?:\n backlog \S+ (?P<queued>\d+)p)?",
    re.M,
)
_UNSTEADY = ("refcnt", "direct_packets_stat")
"""tc lists these among the settings, but they change by themselves."""


class Qdisc(NamedTuple):
    device: str
    """Empty if tc was asked about one device."""
    kind: str
    handle: str
    is_root: bool
    settings: str
    """To compare with those of another listing."""
    delay_s: float
    loss: float
    rate_bps: float
    sent_bytes: int
    sent_packets: int
    dropped_packets: int
    queued_packets: int


def record(name: str) -> str:
    return f"record_qdiscs {name}"


def read(file: Path) -> list[Qdisc]:
    """Of every listing in the file. Its JSON twin is read instead, if it has one.

    Raises TrialError if a listing is cut.
    """
    if (twin := Path(f"{file}.json")).exists():
        file = twin
    text = file.read_text()
    if not text.startswith("["):
        return [_from_text(found) for found in _AS_TEXT.finditer(text)]
    try:
        return [_from_json(entry) for line in text.splitlines() for entry in json.loads(line)]
    except json.JSONDecodeError:
        raise TrialError(f"{file.name} is not a whole listing of qdiscs") from None


def sent_bytes(raw: Path) -> dict[tuple[str, str], int]:
    """By device and kind."""
    return {(each.device, each.kind): each.sent_bytes for each in read(raw / AFTER)}


def drops(raw: Path) -> dict[str, int]:
    """During the trial, by device; nothing for a trial that did not record them before."""
    if not (raw / BEFORE).exists():
        return {}
    before, after = (
        {each.device: each.dropped_packets for each in read(raw / name) if each.is_root}
        for name in (BEFORE, AFTER)
    )
    return {device: count - before.get(device, 0) for device, count in after.items()}


def changed_devices(raw: Path, as_set: str) -> set[str]:
    """Those whose qdiscs ended the trial otherwise than the file `as_set` has them."""
    if not (raw / BEFORE).exists():
        return set()
    before, after = (
        {(each.device, each.kind, each.handle, each.settings) for each in read(raw / name)}
        for name in (as_set, AFTER)
    )
    return {device for device, *_ in before ^ after}


def paced_devices(raw: Path) -> set[str]:
    listed = read(raw / AFTER)
    return {each.device for each in listed if each.kind == "fq" and "maxrate" in each.settings}


def _from_json(entry: dict[str, Any]) -> Qdisc:
    options = {key: v for key, v in entry.get("options", {}).items() if key not in _UNSTEADY}
    netem = options if entry["kind"] == "netem" else {}
    rate = options.get("rate", 0)
    return Qdisc(
        device=entry.get("dev", ""),
        kind=entry["kind"],
        handle=entry["handle"],
        is_root=entry.get("root", False),
        settings=json.dumps([entry.get("parent"), options]),
        delay_s=netem.get("delay", {}).get("delay", 0.0),
        loss=netem.get("loss-random", {}).get("loss", 0.0),
        rate_bps=8 * (rate["rate"] if isinstance(rate, dict) else rate),
        sent_bytes=entry["bytes"],
        sent_packets=entry["packets"],
        dropped_packets=entry["drops"],
        queued_packets=entry["qlen"],
    )


def _from_text(found: re.Match[str]) -> Qdisc:
    settings = re.sub(rf" ({'|'.join(_UNSTEADY)}) \d+", "", found["settings"])
    return Qdisc(
        device=found["device"] or "",
        kind=found["kind"],
        handle=found["handle"],
        is_root=settings.startswith("root"),
        settings=settings,
        delay_s=_number(settings, "delay"),
        loss=_number(settings, "loss"),
        rate_bps=_number(settings, "rate"),
        sent_bytes=int(found["bytes"] or 0),
        sent_packets=int(found["packets"] or 0),
        dropped_packets=int(found["drops"] or 0),
        queued_packets=int(found["queued"] or 0),
    )


def _number(settings: str, key: str) -> float:
    text = re.search(rf"\b{key} (\S+)", settings)
    found = units.quantity(text[1]) if text else None
    return float(found.value) if found else 0.0
