"""labctl report"""

from contextlib import ExitStack
from pathlib import Path

import click

from labctl.cli.output import print_summary, print_verdicts, say, warn
from labctl.errors import InputError, LabctlError


@click.command("report")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Rebuild a run's tables, report.html and exports, and print its summary."""
    from labctl.capture.stored import keep_derived
    from labctl.measure.tables import DerivedTables
    from labctl.report.review import PAGE, write_review_of
    from labctl.results.runs import Run, Tables
    from labctl.results.study import Study
    from labctl.store.run_folder import RunFolder

    stored = RunFolder.open(folder)
    with ExitStack() as lock:
        try:
            tables = DerivedTables(lock.enter_context(stored.writing()))
        except (InputError, OSError):
            tables = None
            warn("The folder is read-only or its run is in progress, so its tables are left alone.")
        for trial in stored.trials() if tables else []:
            keep_derived(trial)
        run = Run.read(stored, keep=True)
        results = [each.result for each in run.trials.values()]
        if tables:
            tables.replace(results)
    study = Study(Tables.of([run]))
    print_summary(study)
    is_met = print_verdicts(study)
    try:
        write_review_of(run)
        say(f"Report: {folder / PAGE}")
    except LabctlError as error:
        if tables:
            raise
        warn(f"No report: {error}")
    if run.shortfall or not is_met or any(r.status != "ok" for r in results):
        raise SystemExit(1)
