"""Examine a testbed, and leave it as it was. Each fault comes with its cure."""

from collections.abc import Iterator

from labctl.plan.plan import Plan
from labctl.runner.doctor import real, virtual
from labctl.runner.doctor.finding import Finding
from labctl.spec.inventory import Inventory


def examine(inventory: Inventory, plan: Plan | None) -> Iterator[Finding]:
    if inventory.testbed == "virtual":
        return virtual.examine(inventory, plan)
    return real.examine(inventory, plan)
