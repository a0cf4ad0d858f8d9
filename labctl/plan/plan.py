"""A run's cells, and the trials that repeat them."""

import hashlib
import json
import random
import secrets
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

from labctl.errors import InputError
from labctl.plan.feasible import require_feasible
from labctl.plan.paths import PathMatcher
from labctl.plan.resolve import axis_values, resolve
from labctl.plan.trial import AxisValue, Setup, Trial
from labctl.spec.document import Origin
from labctl.spec.experiment import Cell, Experiment
from labctl.spec.inventory import Inventory
from labctl.spec.matrix import MAX_TRIALS, too_many
from labctl.spec.recipe import Recipes
from labctl.spec.settings import Repeat
from labctl.spec.validation import suggest

Review = Callable[[Cell, Setup], None]
"""A testbed's chance to refuse a cell that it cannot run."""


@dataclass(frozen=True)
class PlannedCell:
    index: int
    labels: dict[str, str]
    values: dict[str, AxisValue]
    setup: Setup
    repeat: Repeat
    capture: str


@dataclass
class Plan:
    experiment: Experiment
    seed: int
    cells: list[PlannedCell] = field(default_factory=list)
    recipes: Recipes = field(default_factory=Recipes)
    algorithms: dict[str, Origin] = field(default_factory=dict)
    """Each algorithm by the kernel's name for it, and where it is first asked for."""
    sysctls: dict[str, Origin] = field(default_factory=dict)
    numbered_after: int = 0
    """The last trial of the matrices that the run had before."""

    def trial(self, cell: PlannedCell, repetition: int) -> Trial:
        # Neither number nor seed depends on how many repetitions there are, and the seed does
        # not depend on the other cells: a part of a matrix gives that part's numbers.
        return Trial(
            number=self.numbered_after + (repetition - 1) * len(self.cells) + cell.index + 1,
            cell=cell.index,
            repetition=repetition,
            seed=_seed_from(self.seed, cell.values, repetition),
            workload_seed=_seed_from(self.seed, repetition),
            labels=cell.labels,
            values=cell.values,
            capture=cell.capture == "all" or (cell.capture == "first" and repetition == 1),
            setup=cell.setup,
        )

    def shuffled(self, trials: Iterable[Trial]) -> list[Trial]:
        """So that drift favours no cell."""
        order = list(trials)
        random.Random(self.seed).shuffle(order)
        return order

    def digest(self) -> str:
        """Of all that decides what a trial does and what it is called."""
        digest = hashlib.sha256()
        for cell in self.cells:
            parts = [cell.setup.model_dump(exclude_defaults=True), cell.repeat.model_dump()]
            digest.update(json.dumps([cell.labels, cell.capture, *parts], sort_keys=True).encode())
        return digest.hexdigest()

    def require_algorithms(self, cells: Iterable[PlannedCell], offered: Collection[str]) -> None:
        for flow in (flow for cell in cells for flow in cell.setup.flows):
            if flow.kernel_algorithm and flow.kernel_algorithm not in offered:
                raise self.lacking(flow.kernel_algorithm, "the kernel", offered)

    def lacking(self, algorithm: str, where: str, offered: Collection[str]) -> InputError:
        cure = suggest(algorithm, {*offered, *self.recipes.files})
        return self.algorithms[algorithm].error(
            f"{where} has no algorithm '{algorithm}'; add a recipe for it in kernels/, "
            f"or correct the name: {cure}"
        )

    def require_sysctls(self, offered: Collection[str], where: str = "the kernel") -> None:
        # SCTP's keys appear with its module, which a trial loads.
        sctp_is_loaded = any(key.startswith("net.sctp.") for key in offered)
        uses_sctp = any(flow.protocol == "sctp" for c in self.cells for flow in c.setup.flows)
        for key, origin in self.sysctls.items():
            if key.startswith("net.sctp.") and uses_sctp and not sctp_is_loaded:
                continue
            # Keys of one interface exist only on the host that has it.
            if key not in offered and ".conf." not in key and ".neigh." not in key:
                close = get_close_matches(key, offered, n=1)
                cure = f"did you mean {close[0]}?" if close else "remove it"
                raise origin.error(f"{where} has no such setting; {cure}")


def _seed_from(*identity: object) -> int:
    text = json.dumps(identity, sort_keys=True)
    return int(hashlib.sha256(text.encode()).hexdigest()[:12], 16) or 1


def make_plan(
    experiment: Experiment,
    inventory: Inventory,
    seed: int | None,
    review: Review,
    accepted: Iterable[dict[str, str]] = (),
) -> Plan:
    """`accepted` has the labels of cells that are kept even if they could give no figure."""
    exempt = {frozenset(labels.items()) for labels in accepted}
    seed = experiment.heading.seed if seed is None else seed
    plan = Plan(experiment, secrets.randbelow(10**9) if seed is None else seed)
    paths, most_trials = PathMatcher(inventory), 0
    for index, written in enumerate(experiment.cells()):
        cell, matches = paths.match(written)
        settings = cell.settings
        most_trials += settings.repeat.max
        if most_trials > MAX_TRIALS:
            raise cell.origin("repeat").error(f"at least {too_many(most_trials)}")
        setup = resolve(cell, matches, plan.recipes)
        review(cell, setup)
        labels = {axis: point.label for axis, point in cell.choice.items()}
        if frozenset(labels.items()) not in exempt:
            require_feasible(cell, setup)
        for flow in setup.flows:
            if flow.kernel_algorithm and flow.kernel_algorithm not in plan.algorithms:
                origin = cell.origin("flows", flow.index, "algorithm")
                plan.algorithms[flow.kernel_algorithm] = origin
        for key in setup.tuning.sysctl.keys() - plan.sysctls.keys():
            plan.sysctls[key] = cell.origin("tuning", "sysctl", key)
        plan.cells.append(
            PlannedCell(index, labels, axis_values(cell), setup, settings.repeat, settings.capture)
        )
    return plan
