"""labctl import"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labctl.cli.output import say, warn

if TYPE_CHECKING:
    from labctl.importing.logs.recording import Side


@click.command("import")
@click.argument(
    "paths", metavar="IPERF_LOG...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Also make a results folder, which keeps the logs.",
)
@click.option(
    "--side",
    type=click.Choice(["sender", "receiver"]),
    help="Which end wrote the logs that do not show it, such as iperf 2.1's CSV.",
)
def command(paths: tuple[Path, ...], as_json: bool, out: Path | None, side: "Side | None") -> None:
    """Read the logs of iperf 1.7, 2 and 3: text, CSV, JSON or JSON stream."""
    from labctl.importing import text as logged_tests
    from labctl.importing.folder import read_logs, store

    logs = read_logs(paths, side)
    run = store(logs, out, side) if out else None
    tests = [(log.name, n, test) for log in logs for n, test in enumerate(log.tests, 1)]
    if as_json:
        entries = [{"log": name, "test": n, **test.as_json()} for name, n, test in tests]
        say(json.dumps({"tests": entries}, indent=1))
    else:
        say("\n".join(logged_tests.lines(tests)))
    if run:
        from labctl.report.review import PAGE, write_review

        write_review(run)
        warn(f"Report: {run.path / PAGE}")
    if any(test.status != "ok" for _, _, test in tests):
        raise SystemExit(1)
