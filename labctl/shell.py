"""Lines of shell, made so that no value can be anything but one word."""

import itertools
import shlex
from collections.abc import Mapping

from labctl.spec.tuning import Offload

_OFFLOAD_NAMES: dict[Offload, str] = {
    "gro": "generic-receive-offload",
    "gso": "generic-segmentation-offload",
    "lro": "large-receive-offload",
    "rx": "rx-checksumming",
    "sg": "scatter-gather",
    "tso": "tcp-segmentation-offload",
    "tx": "tx-checksumming",
}


def command(*words: str | int | float) -> str:
    return shlex.join(map(word, words))


def option(flag: str, value: str | int | None) -> list[str | int]:
    return [] if value is None else [flag, value]


def set_offloads(device: str, offloads: Mapping[Offload, bool]) -> str:
    triples = ((name, _OFFLOAD_NAMES[name], "on" if on else "off") for name, on in offloads.items())
    return command("set_offloads", device, *itertools.chain(*triples))


def word(value: str | int | float) -> str:
    # Never in exponent form, which few tools read.
    return f"{value:.9f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
