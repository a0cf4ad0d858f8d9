"""Any device that a command can drive. The commands get the settings as shell variables."""

from collections.abc import Collection

from labctl import shell
from labctl.parts.emulator import Emulator
from labctl.plan.trial import Event, Link, Setup
from labctl.spec.lab_variables import NamedPath
from labctl.spec.path import PROPERTIES
from labctl.spec.topology import Emulation, Topology


class Command(Emulator):
    name = "command"
    required_keys = ("host", "sets", "apply", "reset")
    optional_keys = ("change", "secrets")

    def changeable(self, path: NamedPath) -> Collection[str]:
        return path.sets if path.change else ()

    def reset(self, emulation: Emulation) -> str:
        return _call(emulation.reset, {})

    def prepare(self, setup: Setup, topology: Topology) -> list[str]:
        if setup.link.is_back:  # the box is set once, for both directions
            return []
        variables = _variables(setup.link, topology.bare_rtt_s)
        return [f"undo {self.reset(topology.path)}", _call(topology.path.apply, variables)]

    def change(self, setup: Setup, topology: Topology, event: Event) -> list[str]:
        _, after = setup.around(event)
        return [_call(topology.path.change, _variables(after, topology.bare_rtt_s))]


def _call(script: str, variables: dict[str, str]) -> str:
    assignments = (f"{name}={value}" for name, value in variables.items())
    return shell.command("env", *assignments, "bash", "-euo", "pipefail", "-c", script)


def _variables(link: Link, bare_rtt_s: float) -> dict[str, str]:
    wanted, mtu = link.to_emulate(bare_rtt_s), link.packet_bytes
    added_ms = round((wanted.rtt_s or 0) * 1000, 3)
    values = {
        "RTT_MS": added_ms,
        "ONE_WAY_MS": added_ms / 2,
        "LOSS_PERCENT": (wanted.loss or 0) * 100,
        "RATE_BPS": wanted.rate_bps,
        "ACCESS_BPS": wanted.access_bps,
        "BUFFER_PACKETS": wanted.buffer_packets,
        "BUFFER_BYTES": wanted.buffer_packets and wanted.buffer_packets * mtu,
        "MTU": mtu,
    }
    for key, each in PROPERTIES.items():
        if each.stored_as not in Link.model_fields:
            values[each.stored_as.upper()] = wanted.further.get(key)
    return {name: "" if value is None else shell.word(value) for name, value in values.items()}


PARTS = [Command()]
