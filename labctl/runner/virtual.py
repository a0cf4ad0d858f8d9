"""Get the virtual lab ready: hand it its kernel, and check a plan against that kernel."""

import os

from labctl.instruments.traffic import GENERATORS
from labctl.plan.plan import Plan
from labctl.provision.lab_kernel import BUILD_NOTICE, KernelRequest
from labctl.runner.progress import bar
from labctl.spec.inventory import Inventory
from labctl.testbed.virtual import sizing, tools
from labctl.testbed.virtual.lab import VirtualLab


def open_lab(request: KernelRequest) -> VirtualLab:
    tools.require([])
    kernel = request.cached()
    if kernel is None:
        with bar() as shown:
            shown.say(BUILD_NOTICE)
            kernel = request.build(shown.show)
    return VirtualLab(kernel)


def rehearse(plan: Plan, inventory: Inventory) -> bool:
    """Check all that can be checked without building. Returns whether the kernel is built."""
    request = KernelRequest.of(plan.recipes, inventory.kernel_source)
    if request.cached():
        _check(plan, open_lab(request))
        return True
    plan.require_algorithms(request.algorithms)
    return False


def lab_for(plan: Plan, inventory: Inventory) -> VirtualLab:
    programs = {GENERATORS[flow.tool].PROGRAM for cell in plan.cells for flow in cell.setup.flows}
    captures = any(cell.capture != "none" for cell in plan.cells)
    tools.require(programs | {"tcpdump"} if captures else programs)
    request = KernelRequest.of(plan.recipes, inventory.kernel_source)
    if not request.cached():
        plan.require_algorithms(request.algorithms)  # a typing error should not cost a build
    lab = open_lab(request)
    _check(plan, lab)
    return lab


def parallel_guests(plan: Plan, jobs: int | None) -> int:
    """As many as asked for, or as there are cores, if their memory fits."""
    largest = max(sizing.guest_memory(cell.setup) for cell in plan.cells)
    return max(1, min(jobs or len(os.sched_getaffinity(0)), sizing.machine_memory() // largest))


def _check(plan: Plan, lab: VirtualLab) -> None:
    survey = lab.survey()
    plan.require_algorithms(survey.algorithms)
    plan.require_sysctls(survey.sysctls)
