"""A profile's settings of a NIC and of the CPUs, as calls of the shell library."""

from collections.abc import Mapping
from pathlib import Path

from labctl import locations
from labctl.shell import command
from labctl.spec.tuning import Tuning

LIBRARIES = (
    locations.SHIPPED / "playbooks/roles/test_network/files/hardware.sh",
    Path(__file__).with_name("tuning.sh"),
)
_THROUGH_ETHTOOL = {
    "pause": "set_pause_frames",
    "rings": "set_rings",
    "coalescing": "set_coalescing",
}
PROGRAM_CPUS = '"$(<raw/program-cpus)"'


def of_link(tuning: Tuning, interface: str, ipv6: bool) -> dict[str, str]:
    """By the profile's key. Pause frames come first: some drivers tell them only with a link."""
    lines, given = {}, tuning.model_dump(exclude_defaults=True)
    for key, function in _THROUGH_ETHTOOL.items():
        if given.get(key):
            lines[key] = command(function, interface, *_pairs(given[key]))
    for kind, size in (("gso", tuning.gso_max_size), ("gro", tuning.gro_max_size)):
        if size:
            version = 6 if ipv6 else 4
            lines[f"{kind}_max_size"] = command("set_bundle_size", interface, kind, size, version)
    return lines


def of_interrupts(tuning: Tuning, interface: str) -> dict[str, str]:
    """For when the link is up again, since a driver that resets may make its interrupts anew."""
    cpus = tuning.irq_cpus
    return {"irq_cpus": command("set_irq_cpus", interface, cpus)} if cpus else {}


def of_host(tuning: Tuning, interface: str) -> dict[str, str]:
    """`interface` is the one that programs are to be near."""
    lines = {}
    if tuning.governor:
        lines["governor"] = command("set_governor", tuning.governor)
    if tuning.program_cpus:
        lines["program_cpus"] = command("choose_program_cpus", interface, tuning.program_cpus)
    return lines


def _pairs(values: Mapping[str, str | int | bool]) -> list[str | int]:
    words: list[str | int] = []
    for name, value in values.items():
        word = ("on" if value else "off") if isinstance(value, bool) else value
        words += [name.replace("_", "-"), word]
    return words
