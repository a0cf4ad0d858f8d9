"""Any device that a command can drive. The commands get the settings as shell variables."""

from labctl import shell
from labctl.plan.trial import Link
from labctl.spec.topology import Command


def prepare(path: Command, link: Link, bare_rtt_s: float) -> list[str]:
    return [f"undo {reset(path)}", _call(path.apply, _variables(link, bare_rtt_s))]


def change(path: Command, link: Link, bare_rtt_s: float) -> list[str]:
    return [_call(path.change, _variables(link, bare_rtt_s))]


def reset(path: Command) -> str:
    return _call(path.reset, {})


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
    return {name: "" if value is None else shell.word(value) for name, value in values.items()}
