"""One qdisc of an emulator host, and how tc is given numbers."""

from collections.abc import Iterable
from typing import NamedTuple

from labctl.plan.expected import ExpectedStage
from labctl.plan.trial import ETHERNET_FRAMING
from labctl.shell import command

ETHERNET_HEADER = 14
UNSEEN_FRAMING = ETHERNET_FRAMING - ETHERNET_HEADER  # a qdisc counts the header itself
NEVER_FULL = 10_000_000


class Stage(NamedTuple):
    """A qdisc of some devices: what it is to do, and how tc is told so."""

    meant: ExpectedStage
    options: list[str]
    place: tuple[str, ...] = ("root",)

    @property
    def words(self) -> list[str]:
        return [*self.place, self.meant.kind, *self.options]


def time(seconds: float) -> str:
    return f"{seconds * 1e6:.3f}us"


def percent(share: float) -> str:
    return f"{share * 100:.10f}%"


def prio(bands: int, usual: int) -> str:
    """Packets that nothing sorts take the `usual` band, counted from 1, whatever their priority."""
    return f"prio bands {bands} priomap {' '.join([str(usual - 1)] * 16)}"


def in_one_tc(lines: Iterable[str]) -> str:
    """A tc for each line would be slow in the virtual lab."""
    quoted = "".join(f"  {command(line)} \\\n" for line in lines)
    return f"printf '%s\\n' \\\n{quoted}  | TC_LIB_DIR=. tc -batch -"
