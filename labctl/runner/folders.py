"""Name and create the folder of a new run, or check that of a resumed one."""

import hashlib
import itertools
import json
from datetime import datetime
from pathlib import Path

from labctl import __version__
from labctl.errors import InputError
from labctl.plan.plan import Plan
from labctl.spec.inventory import Inventory
from labctl.store.run_folder import RunFolder, RunRecord, require_unused, timestamp

_MOST_DEFAULT_COLUMNS = 4


def default_path(plan: Plan) -> Path:
    name = f"{plan.experiment.path.stem}-{datetime.now():%Y%m%d-%H%M%S}"
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for each in names if not (path := Path("results", each)).exists())


def earlier_run(out: Path | None, resume: bool) -> RunFolder | None:
    if resume and out is None:
        raise InputError("--resume needs the run's folder; add --out DIR")
    if out and resume and (out / "run.json").exists():
        return RunFolder.open(out)
    if out:
        require_unused(out)
    return None


def require_same(earlier: RunFolder, plan: Plan, inventory: Inventory) -> None:
    def refuse(what: str) -> InputError:
        return InputError(
            f"{earlier.path} was run with another {what}; give the same again, or a new --out"
        )

    if earlier.record.inventory_digest != _digest(inventory):
        raise refuse(f"inventory ({earlier.record.inventory}, as it was then)")
    if earlier.record.seed != plan.seed:
        raise refuse(f"seed ({earlier.record.seed})")
    if earlier.record.plan_digest != plan.digest():
        raise refuse("experiment (see its experiment.yaml)")


def _digest(inventory: Inventory) -> str:
    """Of which machines are measured, and through what."""
    hosts = [
        (name, host.ansible.get("host"), host.lab.interface, str(host.lab.address), host.lab.cpus)
        for name, host in sorted(inventory.hosts.items())
        if host.lab.address
    ]
    paths = {name: path.model_dump(exclude_defaults=True) for name, path in inventory.paths.items()}
    identity = json.dumps([inventory.testbed, hosts, paths], sort_keys=True, default=str)
    return hashlib.sha256(identity.encode()).hexdigest()


def create(plan: Plan, inventory: Inventory, path: Path) -> RunFolder:
    experiment = plan.experiment
    axes = {axis: [point.label for point in points] for axis, points in experiment.axes.items()}
    layout = experiment.heading.report
    columns = layout.columns
    if columns is None:
        few_delays = 0 < len(axes.get("rtt", [])) <= _MOST_DEFAULT_COLUMNS
        columns = ["rtt"] if few_delays and len(axes) > 1 and "rtt" not in layout.rows else []
    record = RunRecord(
        labctl=__version__,
        title=experiment.heading.title or experiment.path.stem,
        experiment=experiment.path.name,
        created=timestamp(),
        seed=plan.seed,
        testbed=inventory.testbed,
        inventory=inventory.path.name,
        inventory_digest=_digest(inventory),
        plan_digest=plan.digest(),
        planned_trials=sum(cell.repeat.min for cell in plan.cells),
        axes=axes,
        rows=[axis for axis in dict.fromkeys([*layout.rows, *axes]) if axis not in columns],
        columns=columns,
    )
    return RunFolder.create(path, record, experiment.as_yaml(plan.seed))
