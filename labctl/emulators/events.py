"""An emulator host's timeline, and its record of what each event really did."""

import re
from collections.abc import Iterator
from pathlib import Path

from labctl.emulators import command as by_command
from labctl.emulators import forced_drop, netem
from labctl.plan.trial import Event, Link, Setup
from labctl.shell import command
from labctl.spec import units
from labctl.spec.topology import Command, Netem, Topology

Step = tuple[float, list[str]]
"""Commands, and when to run them."""
_PRINTED_PRECISION, _PRINTED_SLACK_S = 0.01, 60e-6


def links_after(setup: Setup) -> Iterator[tuple[Event, Link]]:
    links = (link for _, link in setup.links_over_time[1:])
    return zip(setup.events, links, strict=True)


def steps(setup: Setup, topology: Topology) -> list[Step]:
    """For one path."""
    path, bare_s, before = topology.path, topology.bare_rtt_s, setup.link
    timeline: list[Step] = []
    for event, link in links_after(setup):
        name, lines = file_name(event), []
        if isinstance(path, Command):
            lines = by_command.change(path, link, bare_s)
        if isinstance(path, Netem):
            old, new = (netem.stages(path, each, bare_s, setup.events) for each in (before, link))
            lines = netem.change(old, new)
        if isinstance(path, Netem) and event.drop:
            lines += forced_drop.begin(path, link, event)
        lines.append(command("record_lateness", round(event.at_s * 1e9), name))
        lines += [f"tc qdisc show >raw/{name}"] * isinstance(path, Netem)
        timeline.append((event.at_s, lines))
        if isinstance(path, Netem) and event.drop:
            until_s = min(event.at_s + forced_drop.wait_s(link), setup.duration_s)
            timeline.append((until_s, forced_drop.end(path, event, f"raw/{name}-drops")))
        before = link
    return timeline


def go(timeline: list[Step]) -> list[str]:
    return [
        line
        for at_s, lines in sorted(timeline, key=lambda step: step[0])
        for line in (command("wait_until", round(at_s * 1e9)), *lines)
    ]


def late_s(raw: Path, event: Event) -> float:
    return int((raw / f"{file_name(event)}.late").read_text()) / 1e9


def dropped_packets(raw: Path, event: Event) -> int:
    return forced_drop.dropped_packets((raw / f"{file_name(event)}-drops").read_text())


def differing_devices(raw: Path, event: Event, stages: dict[str, netem.Stage]) -> list[str]:
    """Those whose qdisc, read back after the event, was not as it should be."""
    text = (raw / file_name(event)).read_text()
    found = re.findall(r"^qdisc (\S+) \S+ dev (\S+) (.*)", text, re.M)
    shown = {(device, kind): options for kind, device, options in found}
    return [
        device
        for stage in stages.values()
        for device in stage.devices
        if (device, stage.kind) not in shown or not _agrees(stage, shown[device, stage.kind])
    ]


def _agrees(stage: netem.Stage, shown: str) -> bool:
    wanted = [("delay", stage.delay_s, _PRINTED_SLACK_S), ("loss", stage.loss, 1e-9)]
    wanted += [("rate", stage.rate_bps, 0)] if stage.rate_bps else []
    return all(
        abs(_number(shown, key) - value) <= value * _PRINTED_PRECISION + slack
        for key, value, slack in wanted
    )


def _number(shown: str, key: str) -> float:
    text = re.search(rf"\b{key} (\S+)", shown)
    found = units.quantity(text[1]) if text else None
    return float(found.value) if found else 0.0


def file_name(event: Event) -> str:
    return f"event{event.index}"
