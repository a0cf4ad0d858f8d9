"""A tuning profile: the settings that senders and receivers get."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema, model_validator

from labctl import locations
from labctl.spec import units
from labctl.spec.document import Table, Text, read_table
from labctl.spec.fields import Form, Mtu, Name, QueueLength, matching, short_form
from labctl.spec.validation import Model, suggest

FASTEST_PACING_BPS = 34 * 10**9  # fq keeps bytes a second in 32 bits
_LARGEST_RING = 2**20
_CPU_SPAN = re.compile(r"([0-9]{1,4})(?:-([0-9]{1,4}))?")


def _keepable(key: str) -> str:
    if key.endswith(".flush"):
        raise ValueError("labctl flushes routes before every trial; remove this line")
    if key == "net.core.default_qdisc":
        raise ValueError("that leaves an interface's present qdisc alone; use the key 'qdisc'")
    return key


def _pacing(value: object) -> int:
    if isinstance(value, int):  # from a manifest
        return value
    if str(value).lower() in ("none", "off", "false", "no"):
        return 0
    if (rate := units.rate(value)) > FASTEST_PACING_BPS:
        raise ValueError("fq paces a connection at 34Gbit at most; lower it, and add streams")
    return rate


def _ring(value: object) -> int | str:
    if str(value).lower() == "max":
        return "max"
    if not (re.fullmatch("[0-9]{1,7}", str(value)) and 0 < int(str(value)) <= _LARGEST_RING):
        raise ValueError("write a number of descriptors, such as 4096, or max")
    return int(str(value))


def _cpus(value: object) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    text = text.lower().replace(" ", "")
    spans = map(_CPU_SPAN.fullmatch, text.split(","))
    if text != "near" and not all(
        span and int(span[1]) <= int(span[2] or span[1]) for span in spans
    ):
        raise ValueError(f"{text[:60]!r} is not allowed; write near, or a list such as 2-5,8")
    return text


SysctlKey = Annotated[
    str,
    matching(r"net(\.[a-z0-9_-]+){2,5}", "a key under net., such as net.core.wmem_max"),
    AfterValidator(_keepable),
]
SysctlValue = Annotated[
    str,
    AfterValidator(lambda value: " ".join(value.split())),
    matching(r"[A-Za-z0-9_, -]{1,200}", "numbers or words, such as 4096 87380 4194304"),
    WithJsonSchema({"type": ["string", "integer"]}),
]
Qdisc = Literal[
    "bfifo", "cake", "codel", "fq", "fq_codel", "fq_pie", "pfifo", "pfifo_fast", "pie", "sfq"
]
Offload = Literal["gro", "gso", "lro", "rx", "sg", "tso", "tx"]
Direction = Literal["rx", "tx"]
BOTH_DIRECTIONS = short_form(lambda value: {"rx": value, "tx": value})
Pacing = Annotated[
    int,
    PlainValidator(_pacing),
    WithJsonSchema({"type": ["string", "boolean"]}),
    Form("rate or `none`"),
]
Ring = Annotated[int | str, PlainValidator(_ring), WithJsonSchema({"type": ["integer", "string"]})]
BundleSize = Annotated[int, Field(ge=2048, le=524280)]
Cpus = Annotated[
    str,
    PlainValidator(_cpus),
    WithJsonSchema({"type": ["string", "integer", "array"]}),
    Form("`near` or CPUs, as in `2-5,8`"),
]
Amount = Annotated[int, Field(ge=0, le=1_000_000)]


class Coalescing(Model):
    """By `ethtool -C`'s names, with _ for -."""

    adaptive_rx: bool | None = None
    """Whether the driver adapts the coalescing of received packets to the load."""
    adaptive_tx: bool | None = None
    """Whether the driver adapts the coalescing of sent packets to the load."""
    rx_usecs: Amount | None = None
    """How many microseconds the NIC waits to interrupt after it receives a packet."""
    tx_usecs: Amount | None = None
    """How many microseconds the NIC waits to interrupt after it sends a packet."""
    rx_frames: Amount | None = None
    """The most packets that the NIC receives before it interrupts."""
    tx_frames: Amount | None = None
    """The most packets that the NIC sends before it interrupts."""


class Tuning(Model):
    description: str = ""
    """One line about the profile, which `labctl list` shows."""
    sysctl: dict[SysctlKey, SysctlValue] = {}
    """Kernel settings under `net.`, such as `net.core.wmem_max: 8388608`."""
    mtu: Mtu | None = None
    """The MTU of the test interface. An `mtu` in the path overrides it."""
    txqueuelen: QueueLength | None = None
    """The length of the test interface's transmit queue, in packets. Only the qdiscs `pfifo` and
    `pfifo_fast` heed it."""
    qdisc: Qdisc | None = None
    """The queueing discipline of the test interface."""
    offloads: dict[Offload, bool] = {}
    """The offloads to turn on or off, by their names in `ethtool -K`, as in `{gro: false}`."""
    pacing: Pacing | None = None
    """The highest rate that each connection may send, up to `34Gbit`. This key makes the qdisc
    `fq`."""
    rings: Annotated[
        dict[Direction, Ring], BOTH_DIRECTIONS, Form("whole number, `max` or mapping")
    ] = {}
    """The number of descriptors in the rings of the NIC. Give one value for both rings, or write
    `{rx: 8192, tx: max}`."""
    coalescing: Coalescing | None = None
    """How long the NIC gathers packets before it interrupts the CPU, as in `ethtool -C`."""
    pause: Annotated[
        dict[Direction, bool], BOTH_DIRECTIONS, Form("`true`, `false` or mapping")
    ] = {}
    """Whether the NIC heeds (`rx`) and sends (`tx`) Ethernet PAUSE frames. Give one value for both,
    or write `{rx: true, tx: false}`."""
    gso_max_size: BundleSize | None = None
    """The most bytes that TCP hands to the NIC at once. A value above 65536 turns on BIG TCP."""
    gro_max_size: BundleSize | None = None
    """The most bytes that the host merges into one packet when it receives."""
    governor: Name | None = None
    """The frequency governor of every CPU, such as `performance`."""
    irq_cpus: Cpus | None = None
    """The CPUs that handle the interrupts of the NIC. `near` means the CPUs of the NIC's own NUMA
    node."""
    program_cpus: Cpus | None = None
    """The CPUs that iperf and the built-in generator run on. It replaces `labctl_cpus` of the
    inventory."""

    @property
    def queue(self) -> Qdisc | None:
        """The qdisc, whether it is named or follows from `pacing`."""
        return self.qdisc if self.pacing is None else "fq"

    @model_validator(mode="after")
    def _can_all_be_set(self) -> "Tuning":
        if self.pacing is not None and self.qdisc not in (None, "fq"):
            raise ValueError(f"'pacing' needs the qdisc fq, not {self.qdisc}; remove one of them")
        if self.gro_max_size and self.offloads.get("gro") is False:
            raise ValueError("'gro_max_size' has no effect with gro off; remove one of them")
        return self


def read_profile(name: Text, beside: Path) -> Table:
    path = locations.find(name, locations.TUNING, beside)
    if path is None:
        cure = suggest(name, locations.named_files(locations.TUNING))
        raise name.origin.error(f"no tuning profile or file is called {str(name)!r}; {cure}")
    return read_table(path)
