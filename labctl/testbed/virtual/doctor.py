"""Examine the virtual lab."""

from collections.abc import Iterator

from labctl.errors import InputError
from labctl.plan.plan import Plan
from labctl.provision.lab_kernel import KernelRequest
from labctl.spec.inventory import Inventory
from labctl.testbed.finding import Finding, listed
from labctl.testbed.virtual import tools
from labctl.testbed.virtual.lab import VirtualLab
from labctl.testbed.virtual.site import VirtualSite, programs_for


def examine(inventory: Inventory, plan: Plan | None) -> Iterator[Finding]:
    try:
        tools.require(programs_for(plan) if plan else ["iperf", "iperf3", "tcpdump"])
        yield Finding("ok", "lab", "its programs are installed")
        if plan:
            VirtualSite(inventory).rehearse(plan)
    except InputError as error:
        yield Finding("FAULT", "lab", str(error))
        return
    if kernel := KernelRequest.of([], inventory.kernel_source).cached():
        found = VirtualLab(kernel).survey()
        yield Finding("ok", "lab", f"Linux {found.release} boots: {listed(found.algorithms)}")
    else:
        yield Finding("note", "lab", "no kernel yet; run: labctl provision --kernel hstcp")
