"""Examine the virtual lab."""

from collections.abc import Callable, Iterator

from labctl.errors import InputError
from labctl.plan.plan import Plan
from labctl.provision.lab_kernel import KernelRequest
from labctl.spec.recipe import Source
from labctl.testbed.finding import Finding, listed
from labctl.testbed.virtual import tools
from labctl.testbed.virtual.lab import VirtualLab


def examine(
    source: Source | None, plan: Plan | None, rehearse: Callable[[Plan], object]
) -> Iterator[Finding]:
    try:
        tools.require(tools.needed_by(plan) if plan else ["iperf", "iperf3", "tcpdump"])
        yield Finding("ok", "lab", "its programs are installed")
        if plan:
            rehearse(plan)
    except InputError as error:
        yield Finding("FAULT", "lab", str(error))
        return
    if kernel := KernelRequest.of([], source).cached():
        found = VirtualLab(kernel).survey()
        yield Finding("ok", "lab", f"Linux {found.release} boots: {listed(found.algorithms)}")
    else:
        yield Finding("note", "lab", "no kernel yet; run: labctl provision --kernel hstcp")
