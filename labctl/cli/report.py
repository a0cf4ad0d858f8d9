"""labctl report"""

from pathlib import Path

import click

from labctl.cli.output import print_summary


@click.command("report")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Rebuild a run's tables from its raw files, and print its summary."""
    from labctl.analysis.tables import DerivedTables, analyse
    from labctl.store.run_folder import RunFolder

    run = RunFolder.open(folder)
    results = [analyse(trial)[0] for trial in run.trials()]
    print_summary(run.record, results)
    DerivedTables(run).replace(results)
    if len(results) < run.record.planned_trials or any(r.status != "ok" for r in results):
        raise SystemExit(1)
