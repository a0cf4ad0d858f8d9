"""Name and create the folder of a new run."""

import itertools
from datetime import datetime
from pathlib import Path

from labctl import __version__
from labctl.plan.plan import Plan
from labctl.runner.loop import now
from labctl.store.run_folder import RunFolder, RunRecord

_MOST_DEFAULT_COLUMNS = 4


def default_path(plan: Plan) -> Path:
    name = f"{plan.experiment.path.stem}-{datetime.now():%Y%m%d-%H%M%S}"
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for each in names if not (path := Path("results", each)).exists())


def create_folder(plan: Plan, testbed: str, path: Path) -> RunFolder:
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
        created=now(),
        seed=plan.seed,
        testbed=testbed,
        planned_trials=sum(cell.repeat.min for cell in plan.cells),
        axes=axes,
        rows=[axis for axis in dict.fromkeys([*layout.rows, *axes]) if axis not in columns],
        columns=columns,
    )
    return RunFolder.create(path, record, experiment.as_yaml(plan.seed))
