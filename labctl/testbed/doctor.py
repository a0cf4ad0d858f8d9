"""Examine a testbed, and leave it as it was. Each fault comes with its cure."""

from collections.abc import Iterator

from labctl.plan.plan import Plan
from labctl.spec.inventory import Inventory
from labctl.testbed.finding import Finding
from labctl.testbed.ssh import doctor as real
from labctl.testbed.virtual import doctor as virtual


def examine(inventory: Inventory, plan: Plan | None) -> Iterator[Finding]:
    if inventory.testbed == "virtual":
        return virtual.examine(inventory, plan)
    return real.examine(inventory, plan)
