"""Group cells by the kernels that they need, so that hosts reboot as seldom as possible."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from labctl.plan.plan import PlannedCell

Kernels = dict[str, str]
"""Recipes' names by host."""


@dataclass
class Block:
    kernels: Kernels
    cells: list[PlannedCell] = field(default_factory=list)


def make_blocks(
    cells: Iterable[PlannedCell],
    kernels_of: Callable[[PlannedCell], Kernels],
    running: Kernels,
    also_by: Callable[[PlannedCell], Hashable] = lambda cell: None,
) -> list[Block]:
    """Each next block is the one that reboots fewest hosts, starting from `running`."""
    found: dict[Hashable, Block] = {}
    for cell in cells:
        kernels = kernels_of(cell)
        key = (frozenset(kernels.items()), also_by(cell))
        found.setdefault(key, Block(kernels)).cells.append(cell)
    waiting, ordered, running = list(found.values()), [], dict(running)
    while waiting:
        costs = [len(block.kernels.items() - running.items()) for block in waiting]
        ordered.append(waiting.pop(costs.index(min(costs))))
        running |= ordered[-1].kernels
    return ordered
