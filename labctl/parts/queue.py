"""How a bottleneck chooses what to send and what to drop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from labctl.parts.part import Part

if TYPE_CHECKING:
    from labctl.plan.trial import Link

QueueValue = bool | int | float | str


@dataclass(eq=False)
class Queue(Part):
    kind = "queue"

    name: str
    qdisc: Callable[["Link"], str]
    """Gives the words that follow `tc qdisc add ... parent ...`."""
    modules: tuple[str, ...] = ()
    """Of the kernel, such as sch_pie. `doctor` asks for them, and the lab's kernel gets them."""
    aliases: tuple[str, ...] = ()
    parameters: Mapping[str, Callable[[str], Any]] = field(default_factory=dict)
    """Each reads what is written, or raises ValueError. The link has them as `queue_parameters`."""
    refusal: Callable[["Link"], tuple[str, str] | None] = lambda link: None
    """Gives a parameter that cannot work on this link, and the problem with its cure."""
    gives_way: bool = False
    since: str | None = None
    """The first series of Linux that has it, as in "6.17". An older lab refuses it."""
    description: str = ""
    """What it does, for the reference."""

    def mistake(self) -> str | None:
        if callable(self.qdisc) and not isinstance(self.modules, str):
            return None
        return "write Queue(name, function of the link, modules=['sch_...'])"
