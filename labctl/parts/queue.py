"""How a bottleneck chooses what to send and what to drop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from labctl.parts.part import Part

if TYPE_CHECKING:
    from labctl.plan.trial import Link


@dataclass(eq=False)
class Queue(Part):
    kind = "queue"

    name: str
    qdisc: Callable[["Link"], str]
    """Gives the words that follow `tc qdisc add ... parent ...`."""
    modules: tuple[str, ...] = ()
    """Of the kernel, such as sch_pie. `doctor` asks for them, and the lab's kernel gets them."""
    aliases: tuple[str, ...] = ()

    def mistake(self) -> str | None:
        if callable(self.qdisc) and not isinstance(self.modules, str):
            return None
        return "write Queue(name, function of the link, modules=['sch_...'])"
