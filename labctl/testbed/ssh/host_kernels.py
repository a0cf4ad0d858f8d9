"""Which recipe's kernel each real host needs for a cell."""

from collections.abc import Mapping

from labctl.plan.algorithms import recipe_name
from labctl.plan.blocks import Kernels
from labctl.plan.plan import Plan, PlannedCell
from labctl.provision.hosts import runs_recipe
from labctl.remote.survey import HostSurvey
from labctl.spec.recipe import Recipe
from labctl.testbed.ssh.modules import is_labctl_kernel

_PLAIN_RECIPE = "reno"


class HostKernels:
    def __init__(self, plan: Plan, surveys: Mapping[str, HostSurvey]) -> None:
        self._plan, self._surveys = plan, surveys
        self._running = {host: self._recipe_of(found.release) for host, found in surveys.items()}
        # Hosts that have a patched kernel, now or for some cell, cannot be taken as they are.
        self._changed = {host for host in surveys if self._may_be_patched(host)}
        self._changed |= {
            host
            for cell in plan.cells
            for host, name in cell.setup.kernels.items()
            if plan.recipes.read(name).changes_linux
        }

    def needed_by(self, cell: PlannedCell) -> Kernels:
        recipes, named = self._plan.recipes, cell.setup.kernels
        kernels = dict(named)
        for flow in cell.setup.flows:
            offered, wanted = self._surveys[flow.sender].algorithms, flow.kernel_algorithm
            recipe = flow.algorithm or ""
            if not wanted or flow.sender in named or wanted in offered or self._is_loadable(recipe):
                continue
            if recipe not in recipes.files:
                raise self._plan.lacking(wanted, f"the kernel of {flow.sender}", offered)
            if (other := kernels.setdefault(flow.sender, recipe)) != recipe:
                raise self._plan.algorithms[wanted].error(
                    f"{flow.sender} would need the kernels of both '{other}' and '{recipe}'; "
                    "send one of them from another host"
                )
        for flow in cell.setup.flows:
            # No module can take the name of a C file that is built in. The cell names its
            # recipe's kernel, so that an edit since, or another file of that name, is noticed.
            running = self._running[flow.sender]
            built_in = running.modules if running else {}
            if self._is_loadable(flow.algorithm or "") and flow.kernel_algorithm in built_in:
                kernels.setdefault(flow.sender, flow.algorithm or "")
        for host in self._changed.intersection(cell.setup.endpoints):
            own = [recipe_name(flow) for flow in cell.setup.flows if flow.sender == host]
            name = next((name for name in own if name and name in recipes.files), _PLAIN_RECIPE)
            kernels.setdefault(host, recipes.read(name).name)
        return kernels

    def _is_loadable(self, recipe: str) -> bool:
        known = self._plan.recipes.used.get(recipe)
        return known is not None and known.is_loadable

    def _recipe_of(self, release: str) -> Recipe | None:
        recipes = self._plan.recipes
        names = (name for name in recipes.files if runs_recipe(release, name))
        return next(map(recipes.read, names), None)

    def _may_be_patched(self, host: str) -> bool:
        running = self._running[host]
        return running.changes_linux if running else is_labctl_kernel(self._surveys[host].release)


def require_sysctls(plan: Plan, surveys: Mapping[str, HostSurvey]) -> None:
    for host in dict.fromkeys(host for cell in plan.cells for host in cell.setup.endpoints):
        plan.require_sysctls(surveys[host].sysctls, f"the kernel of {host}")
