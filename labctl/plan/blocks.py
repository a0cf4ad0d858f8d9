"""Group cells by the kernels that they need, so that hosts reboot as seldom as possible."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from labctl.plan.plan import PlannedCell

Kernels = dict[str, str]
"""Recipes' names by host."""
_Wanted = frozenset[tuple[str, str]]
_SEARCH_STEPS = 100_000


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
    """In an order that needs few reboots, from `running`. Cells that need no kernel go first."""
    found: dict[_Wanted, dict[Hashable, Block]] = defaultdict(dict)
    for cell in cells:
        kernels = kernels_of(cell)
        found[frozenset(kernels.items())].setdefault(also_by(cell), Block(kernels)).cells.append(
            cell
        )
    order = [frozenset(), *_order([wanted for wanted in found if wanted], running)]
    return [block for wanted in order for block in found[wanted].values()]


def _order(wanted: list[_Wanted], running: Kernels) -> list[_Wanted]:
    """A beam search: taking the cheapest next step alone can lead into a corner."""
    routes: list[tuple[int, list[_Wanted], Kernels]] = [(0, [], running)]
    width = max(1, _SEARCH_STEPS // max(1, len(wanted)) ** 2)
    for _ in wanted:
        longer = (
            (reboots + len(step - state.items()), [*route, step], state | dict(step))
            for reboots, route, state in routes
            for step in wanted
            if step not in route
        )
        routes = heapq.nsmallest(width, longer, key=lambda candidate: candidate[0])
    return routes[0][1]
