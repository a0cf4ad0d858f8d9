"""labctl run"""

import shlex
from collections.abc import Callable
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
    from labctl.store.run_folder import RunFolder


@click.command("run")
@click.argument("experiment")
@options.inventory
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new folder for the results. Default: results/NAME-DATE-TIME.",
)
@options.overrides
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
    help="Virtual trials to run at once. Default: all cores, or all the workers' threads.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run virtual trials on this Dask cluster.")
@click.option("--resume", is_flag=True, help="Finish the run in --out, or add repetitions to it.")
@click.option(
    "--retries",
    type=click.IntRange(0, 100),
    default=2,
    metavar="N",
    help="Further attempts at a trial whose set-up fails. Default: 2.",
)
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
    scheduler: str | None,
    retries: int,
) -> None:
    """Run an experiment, and print its table.

    EXPERIMENT is a path, a file in ./experiments, or one that ships (see `labctl list`).
    """
    from labctl.display.progress import bar
    from labctl.plan.plan import make_plan
    from labctl.runner import folders, forecast
    from labctl.runner.executor import executor_for, require_usable
    from labctl.runner.identity import require_same
    from labctl.runner.loop import Run
    from labctl.runner.schedule import Schedule
    from labctl.spec.experiment import load_experiment
    from labctl.spec.inventory import load_inventory
    from labctl.testbed.site import site_for

    inventory = load_inventory(inventory_name)
    say(inventory.describe())
    schedule = Schedule.parse(windows, until, datetime.now())
    earlier = folders.earlier_run(out, resume)
    written = load_experiment(experiment, overrides)
    if earlier and seed is None and not any(each.startswith("seed=") for each in overrides):
        seed = earlier.record.seed  # it may have come from --seed, in place of the file's
        if written.heading.seed not in (None, seed):
            warn(f"The run keeps its seed, {seed}, and not the file's, {written.heading.seed}.")
    site = site_for(inventory, reboot)
    require_usable(scheduler, site)
    # A run that an earlier labctl accepted must resume, even if some of its cells cannot work.
    plan = make_plan(written, inventory, seed, site.review, only_feasible=not earlier)
    with ExitStack() as locks:
        if earlier:
            earlier = earlier if dry_run else locks.enter_context(earlier.writing())
            require_same(earlier, plan, inventory)
        if dry_run:
            notes = site.rehearse(plan)
            at_once = jobs if scheduler and jobs else site.jobs(plan, jobs)
            say("\n".join([*forecast.cells(plan), forecast.totals(plan, site, at_once), *notes]))
            return

        def open_folder() -> "RunFolder":
            if earlier:
                return locks.enter_context(folders.amended(earlier, plan, inventory))
            created = folders.create(plan, inventory, out or folders.default_path(plan))
            return locks.enter_context(created.writing())

        with bar() as shown, executor_for(scheduler, plan, site, jobs, shown) as executor:
            run = Run(plan, site, schedule, executor.slots(), shown, executor, retries)
            if earlier:
                run.adopt(earlier, open_folder)
            else:
                warn(forecast.totals(plan, site, executor.slots()))
            stopped = _execute(run, open_folder)
        _conclude(run, stopped)


def _execute(run: "Run", open_folder: Callable[[], "RunFolder"]) -> str | None:
    """Returns why the run stopped early."""
    try:
        complete = run.execute(open_folder)
    except KeyboardInterrupt:
        return "Interrupted."
    except (LabctlError, OSError) as error:
        if run.folder is None or (isinstance(error, InputError) and not run.has_begun):
            raise
        if isinstance(error, OSError):
            return f"Error: {error.strerror or error}: {error.filename or run.folder.path}"
        return f"Error: {error}"
    return None if complete else "Stopped: no further trial fits --window and --until."


def _conclude(run: "Run", stopped: str | None) -> None:
    results = list(run.results.values())
    if run.folder:
        print_summary(run.folder.record, results)
        if imprecise := run.imprecise_cells():
            say(f"Cells that are less precise than 'repeat' asks: {imprecise}.")
        if attempts := run.folder.attempts():
            say(f"Attempts that failed in the set-up: {len(attempts)}, kept in attempts/.")
        say(f"Results: {run.folder.path}")
    if stopped:
        warn(stopped)
    if stopped and run.folder:
        warn(
            f"To go on, repeat the command with: --resume --out {shlex.quote(str(run.folder.path))}"
        )
    if run.folder:
        from labctl.report.review import PAGE, drift_warnings, write_review_of
        from labctl.results.runs import Run as StoredRun

        stored = StoredRun.read(run.folder, keep=True)
        for line in drift_warnings(stored):
            say(line)
        write_review_of(stored)
        say(f"Report: {run.folder.path / PAGE}")
    if stopped or any(result.status != "ok" for result in results):
        raise SystemExit(1)
