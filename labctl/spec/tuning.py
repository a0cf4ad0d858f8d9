"""A tuning profile: the settings that senders and receivers get."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, WithJsonSchema

from labctl import locations
from labctl.spec.document import Table, Text, read_table
from labctl.spec.fields import Mtu, QueueLength, matching
from labctl.spec.validation import Model, suggest


def _keepable(key: str) -> str:
    if key.endswith(".flush"):
        raise ValueError("labctl flushes routes before every trial; remove this line")
    if key == "net.core.default_qdisc":
        raise ValueError("that leaves an interface's present qdisc alone; use the key 'qdisc'")
    return key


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


class Tuning(Model):
    description: str = ""
    sysctl: dict[SysctlKey, SysctlValue] = {}
    """Kernel settings, such as net.core.wmem_max: 8388608."""
    mtu: Mtu | None = None
    """The test interface's MTU, unless the path gives one."""
    txqueuelen: QueueLength | None = None
    """The test interface's transmit queue, in packets."""
    qdisc: Qdisc | None = None
    """The test interface's queueing discipline, such as pfifo or fq."""
    offloads: dict[Offload, bool] = {}
    """Features by their `ethtool -K` names, such as gro: false."""


def read_profile(name: Text, beside: Path) -> Table:
    path = locations.find(name, locations.TUNING, beside)
    if path is None:
        cure = suggest(name, locations.named_files(locations.TUNING))
        raise name.origin.error(f"no tuning profile or file is called {str(name)!r}; {cure}")
    return read_table(path)
