"""The virtual lab as a Site: it is handed its kernel, which all hosts of a trial share."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from labctl.display.progress import Bar
from labctl.errors import InputError
from labctl.parts import registry
from labctl.parts.queue import Queue
from labctl.plan.algorithms import recipe_name
from labctl.plan.blocks import Block, make_blocks
from labctl.plan.flow import Flow
from labctl.plan.plan import Plan, PlannedCell
from labctl.plan.trial import Setup, Trial
from labctl.provision.lab_kernel import KernelRequest
from labctl.spec.experiment import Cell
from labctl.spec.inventory import Inventory
from labctl.spec.recipe import Recipe, Recipes, shipped_recipes
from labctl.spec.tuning import Tuning
from labctl.store.disk import file_size_limit
from labctl.testbed.finding import Finding
from labctl.testbed.virtual import doctor, hardware, sizing, tools, upkeep
from labctl.testbed.virtual.lab import VirtualLab, review


def open_site(inventory: Inventory, may_reboot: bool) -> "VirtualSite":
    return VirtualSite(inventory)


class VirtualSite:
    runs_anywhere = True

    def __init__(self, inventory: Inventory) -> None:
        self._source = inventory.kernel_source
        self._recipes = Recipes()

    def review(self, cell: Cell, setup: Setup) -> None:
        review(cell, setup)
        flows = (flow for flow in setup.flows if not flow.driver.algorithms)
        variants = {(flow.kernel_algorithm, self._build_of(flow, setup)) for flow in flows}
        if len(variants) > len({algorithm for algorithm, _ in variants}):
            raise cell.origin("flows").error(
                "the virtual lab's hosts share one kernel, so it cannot run two builds of one "
                "algorithm at once; compare them along an axis, or give each its own name"
            )

    def _build_of(self, flow: Flow, setup: Setup) -> str | None:
        """The recipe that may give the flow other code than the lab's usual kernel has."""
        name = recipe_name(flow)
        is_own = name in self._recipes.files and not self._recipes.read(name).is_plain
        return name if is_own else setup.kernels.get(flow.sender)

    def examine(self, plan: Plan | None) -> Iterator[Finding]:
        return doctor.examine(self._source, plan, self.rehearse)

    def provision(
        self,
        recipe: Recipe | None,
        tuning: Tuning | None,
        limit: str | None,
        dry_run: bool,
        say: Callable[[str], None],
    ) -> None:
        if tuning or limit:
            say("The virtual lab makes and tunes its hosts anew for each trial.")
        upkeep.install_programs(dry_run, say, optional_too=recipe is None)
        if recipe:
            upkeep.provision(recipe, self._source, dry_run, say)
        else:
            say("The programs have what they need. To build a kernel, add, say, --kernel hstcp")

    def restore(self, force: bool, say: Callable[[str], None]) -> bool:
        say("Nothing to restore: the virtual lab keeps nothing between trials.")
        return True

    def wall_time_s(self, trial: Trial) -> float:
        return sizing.wall_time_s(trial)

    def jobs(self, plan: Plan, wanted: int | None) -> int:
        """As many as asked for, or as there are cores, if their memory fits."""
        largest = max(sizing.guest_memory(cell.setup) for cell in plan.cells)
        fitting = sizing.machine_memory() // largest
        return max(1, min(wanted or len(os.sched_getaffinity(0)), fitting))

    def rehearse(self, plan: Plan) -> list[str]:
        notes = hardware.notices(plan)
        if self._check(plan, self.blocks(plan, plan.cells)):
            notes.append("The virtual lab's kernel is not built yet; the first run builds it.")
        return notes

    @contextmanager
    def session(self, plan: Plan, bar: Bar) -> Iterator[None]:
        tools.require(tools.needed_by(plan))
        for notice in hardware.notices(plan):
            bar.say(notice)
        limit = file_size_limit()
        if limit and any(limit < sizing.guest_memory(cell.setup) for cell in plan.cells):
            raise InputError(
                f"a guest's memory is a file, larger than the size limit of {limit:,} bytes; "
                "raise 'ulimit -f'"
            )
        # Twice, so that a typing error costs no build.
        unbuilt = self._check(plan, self.blocks(plan, plan.cells))
        for block in unbuilt:
            self.enter(plan, block, bar)
        self._check(plan, unbuilt)
        yield

    def blocks(self, plan: Plan, cells: list[PlannedCell]) -> list[Block]:
        shared = {recipe.name: recipe.config for recipe in shipped_recipes()}
        used = plan.recipes.used.values()
        own = [r.name for r in used if not r.is_plain or shared.get(r.name) != r.config]

        def own_recipes(cell: PlannedCell) -> dict[str, str]:
            """One cell's patches or options must not reach another's kernel."""
            named = {*cell.setup.kernels.values(), *map(recipe_name, cell.setup.flows)}
            return {name: name for name in own if name in named}

        return make_blocks(cells, own_recipes, running={})

    def enter(self, plan: Plan, block: Block, bar: Bar) -> VirtualLab:
        return VirtualLab(self.kernel(plan, block, bar))

    def kernel(self, plan: Plan, block: Block, bar: Bar) -> Path:
        return upkeep.built(self._request(plan, block), bar)

    def _request(self, plan: Plan, block: Block) -> KernelRequest:
        recipes = [plan.recipes.used[name] for name in sorted(block.kernels)]
        queues = {link.queue for cell in block.cells for link in cell.setup.links}
        modules = {module for name in queues for module in registry.all_of(Queue)[name].modules}
        return KernelRequest.of(recipes, self._source).with_qdiscs(modules)

    def _check(self, plan: Plan, blocks: list[Block]) -> list[Block]:
        """Ask each kernel that is built, and return the blocks of those that are not."""
        unbuilt = []
        for block in blocks:
            request = self._request(plan, block)
            if kernel := request.cached():
                tools.require([])
                survey = VirtualLab(kernel).survey()
                plan.require_algorithms(block.cells, survey.algorithms)
                plan.require_sysctls(survey.sysctls)
            else:
                plan.require_algorithms(block.cells, request.algorithms)
                unbuilt.append(block)
        return unbuilt
