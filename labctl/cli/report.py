"""labctl report"""

from contextlib import ExitStack
from pathlib import Path

import click

from labctl.cli.output import print_summary, warn
from labctl.errors import InputError


@click.command("report")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Rebuild a run's tables from its raw files, and print its summary."""
    from labctl.analysis.tables import DerivedTables, analyse
    from labctl.store.run_folder import RunFolder

    run = RunFolder.open(folder)
    with ExitStack() as lock:
        try:
            tables = DerivedTables(lock.enter_context(run.writing()))
        except (InputError, OSError):
            tables = None
            warn("The folder is read-only or its run is in progress, so its tables are left alone.")
        results = [analyse(trial)[0] for trial in run.trials()]
        if tables:
            tables.replace(results)
    print_summary(run.record, results)
    if len(results) < run.record.planned_trials or any(r.status != "ok" for r in results):
        raise SystemExit(1)
