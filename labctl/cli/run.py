"""labctl run"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from labctl.cli import options
from labctl.cli.output import print_summary, say, warn

if TYPE_CHECKING:
    from labctl.plan.plan import Plan


@click.command("run")
@click.argument("experiment")
@options.inventory
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new folder for the results. Default: results/NAME-DATE-TIME.",
)
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change a value of the file, as in duration=10s or 'matrix.streams=[1,8]'.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**63 - 1),
    metavar="N",
    help="Repeat the order and randomness of an earlier run. Default: a new one.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1, 4096),
    metavar="N",
    help="Virtual trials to run at once. Default: all cores.",
)
@click.option("--dry-run", is_flag=True, help="List the trials, their time and disk; run nothing.")
def command(
    experiment: str,
    inventory_name: str | None,
    out: Path | None,
    overrides: tuple[str, ...],
    seed: int | None,
    jobs: int | None,
    dry_run: bool,
) -> None:
    """Run an experiment, and print its table.

    EXPERIMENT is a path, a file in ./experiments, or one that ships (see `labctl list`).
    """
    from labctl.plan.plan import make_plan
    from labctl.runner import new_run, virtual
    from labctl.runner.loop import Run
    from labctl.runner.progress import RunProgress, bar
    from labctl.spec.experiment import load_experiment
    from labctl.spec.inventory import load_inventory
    from labctl.store.run_folder import require_unused
    from labctl.testbed.virtual.lab import review

    inventory = load_inventory(inventory_name)
    say(inventory.describe())
    plan = make_plan(load_experiment(experiment, overrides), seed, review)
    if out:
        require_unused(out)
    jobs = virtual.parallel_guests(plan, jobs)
    if dry_run:
        built = virtual.rehearse(plan, inventory)
        _list_cells(plan)
        say(_forecast(plan, jobs))
        if not built:
            say("The virtual lab's kernel is not built yet; the first run builds it.")
        return

    testbed = virtual.lab_for(plan, inventory)
    folder = new_run.create_folder(plan, testbed.name, out or new_run.default_path(plan))
    warn(_forecast(plan, jobs))
    run, interrupted = Run(plan, testbed, folder, jobs), False
    try:
        with bar() as shown:
            run.execute(RunProgress(shown, jobs))
    except KeyboardInterrupt:
        warn("Interrupted. The finished trials are kept.")
        interrupted = True
    results = list(run.results.values())
    print_summary(folder.record, results)
    say(f"Results: {folder.path}")
    if interrupted or any(result.status != "ok" for result in results):
        raise SystemExit(1)


def _list_cells(plan: "Plan") -> None:
    for cell in plan.cells:
        least, most = cell.repeat.min, cell.repeat.max
        labels = "  ".join(f"{axis}={label}" for axis, label in cell.labels.items())
        count = f"{least} to {most}" if most > least else least
        say(f"  {count} x {cell.setup.duration_s:g} s  {labels}".rstrip())


def _forecast(plan: "Plan", jobs: int) -> str:
    from rich.filesize import decimal

    from labctl.plan.estimate import disk_bytes
    from labctl.runner.progress import clock_time
    from labctl.testbed.virtual.sizing import wall_time_s

    trials = plan.trials()
    most = sum(cell.repeat.max for cell in plan.cells)
    jobs = min(jobs, len(trials))
    return (
        f"{len(trials)} trial{'s' * (len(trials) > 1)}"
        f"{f' (up to {most}, for precision)' if most > len(trials) else ''}, {jobs} at a time: "
        f"about {clock_time(sum(map(wall_time_s, trials)) / jobs)}, "
        f"and up to {decimal(round(sum(map(disk_bytes, trials))))} of disk."
    )
