"""What the loop needs of the place where a plan runs: checks, kernels, and a testbed."""

from contextlib import AbstractContextManager
from typing import Protocol

from labctl.display.progress import Bar
from labctl.plan.blocks import Block
from labctl.plan.plan import Plan, PlannedCell
from labctl.plan.trial import Setup, Trial
from labctl.spec.experiment import Cell
from labctl.spec.inventory import Inventory
from labctl.testbed.protocol import Testbed


class Site(Protocol):
    def review(self, cell: Cell, setup: Setup) -> None:
        """Refuse a cell that cannot run here, from the files alone."""

    def wall_time_s(self, trial: Trial) -> float:
        """An estimate."""

    def jobs(self, plan: Plan, wanted: int | None) -> int: ...

    def rehearse(self, plan: Plan) -> list[str]:
        """Check and describe the run, building nothing and contacting nobody."""

    def session(self, plan: Plan, bar: Bar) -> AbstractContextManager[None]:
        """Check the plan against what is really there, and hold the site. It is left as found."""

    def blocks(self, plan: Plan, cells: list[PlannedCell]) -> list[Block]: ...

    def enter(self, plan: Plan, block: Block, bar: Bar) -> Testbed:
        """Provide the block's kernels."""


def site_for(inventory: Inventory, may_reboot: bool) -> Site:
    # Each on demand: Paramiko is slow to import.
    if inventory.testbed == "virtual":
        from labctl.testbed.virtual.site import VirtualSite

        return VirtualSite(inventory)
    from labctl.testbed.ssh.site import RealSite

    return RealSite(inventory, may_reboot)
