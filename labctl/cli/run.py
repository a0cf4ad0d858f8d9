"""labctl run"""

import shlex
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labctl.cli import options
from labctl.cli.output import print_summary, say, warn
from labctl.errors import InputError, LabctlError

if TYPE_CHECKING:
    from labctl.runner.loop import Run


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
@click.option("--resume", is_flag=True, help="Go on with the unfinished run in --out.")
@click.option("--reboot", is_flag=True, help="Allow rebooting real hosts into other kernels.")
@click.option(
    "--window",
    "windows",
    multiple=True,
    metavar="TIMES",
    help="Run only then, as in 'Mon-Fri 20:00-06:00' or 'Sat,Sun'. May be repeated.",
)
@click.option("--until", metavar="TIME", help="Stop by then: 07:00, '2030-01-31 07:00' or 8h.")
@click.option("--dry-run", is_flag=True, help="List the trials, their time and disk; run nothing.")
def command(
    experiment: str,
    inventory_name: str | None,
    out: Path | None,
    overrides: tuple[str, ...],
    seed: int | None,
    jobs: int | None,
    resume: bool,
    reboot: bool,
    windows: tuple[str, ...],
    until: str | None,
    dry_run: bool,
) -> None:
    """Run an experiment, and print its table.

    EXPERIMENT is a path, a file in ./experiments, or one that ships (see `labctl list`).
    """
    from labctl.plan.plan import make_plan
    from labctl.runner import folders, forecast
    from labctl.runner.loop import Run
    from labctl.runner.progress import bar
    from labctl.runner.schedule import Schedule
    from labctl.runner.site import site_for
    from labctl.spec.experiment import load_experiment
    from labctl.spec.inventory import load_inventory

    inventory = load_inventory(inventory_name)
    say(inventory.describe())
    schedule = Schedule.parse(windows, until, datetime.now())
    earlier = folders.earlier_run(out, resume)
    if earlier and seed is None:
        seed = earlier.record.seed
    site = site_for(inventory, reboot)
    plan = make_plan(load_experiment(experiment, overrides), inventory, seed, site.review)
    if earlier:
        folders.require_same(earlier, plan, inventory)
    jobs = site.jobs(plan, jobs)
    if dry_run:
        notes = site.rehearse(plan)
        say("\n".join([*forecast.cells(plan), forecast.totals(plan, site, jobs), *notes]))
        return

    warn(forecast.totals(plan, site, jobs))
    stopped = None
    with ExitStack() as locks, bar() as shown:
        run = Run(plan, site, schedule, jobs, shown)
        if earlier:
            run.adopt(locks.enter_context(earlier.writing()))
        try:
            path = out or folders.default_path(plan)
            if not run.execute(
                lambda: locks.enter_context(folders.create(plan, inventory, path).writing())
            ):
                stopped = "Stopped: no further trial fits --window and --until."
        except KeyboardInterrupt:
            stopped = "Interrupted."
        except LabctlError as error:
            if run.folder is None or (earlier and isinstance(error, InputError)):
                raise
            stopped = f"Error: {error}"
    _conclude(run, stopped)


def _conclude(run: "Run", stopped: str | None) -> None:
    results = list(run.results.values())
    if run.folder:
        print_summary(run.folder.record, results)
        if imprecise := run.imprecise_cells():
            say(f"Cells that are less precise than 'repeat' asks: {imprecise}.")
        say(f"Results: {run.folder.path}")
    if stopped:
        warn(stopped)
    if stopped and run.folder:
        warn(
            f"To go on, repeat the command with: --resume --out {shlex.quote(str(run.folder.path))}"
        )
    if stopped or any(result.status != "ok" for result in results):
        raise SystemExit(1)
