"""labctl workload"""

import json
from datetime import tzinfo
from pathlib import Path

import click

from labctl.cli.output import say, warn
from labctl.errors import InputError

_PATH = click.Path(path_type=Path)


@click.command("workload")
@click.argument("log", type=_PATH)
@click.option("--out", type=_PATH, metavar="DIR", help="A new folder for figures and CSV tables.")
@click.option("--sweep", type=_PATH, metavar="DIR", help="A size sweep, to estimate time saved.")
@click.option("--baseline", metavar="ALGORITHM", help="Default: the sweep's own, else reno.")
@click.option(
    "--only", multiple=True, metavar="AXIS=VALUE", help="Use only such cells of the sweep."
)
@click.option("--time-column", metavar="NAME", help="The heading of the transfers' times.")
@click.option("--bytes-column", metavar="NAME", help="The heading of their sizes.")
@click.option("--duration-column", metavar="NAME", help="The heading of their durations.")
@click.option("--end-column", metavar="NAME", help="Or of their ends, if the times are starts.")
@click.option(
    "--time-is",
    type=click.Choice(["start", "end"]),
    help="Default: start, unless the heading says 'end' or 'finished'.",
)
@click.option("--dates", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read 01/02/2024.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="How to read 1,234.")
@click.option("--timezone", metavar="ZONE", help="The map's clock, as in America/Denver.")
@click.option("--skip-bad-rows", is_flag=True, help="Count unreadable rows, and go on.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, in base units.")
def command(
    log: Path,
    out: Path | None,
    sweep: Path | None,
    baseline: str | None,
    only: tuple[str, ...],
    time_is: str | None,
    dates: str | None,
    decimal: str | None,
    timezone: str | None,
    skip_bad_rows: bool,
    as_json: bool,
    **headings: str | None,
) -> None:
    """Describe a log of transfers, and what each algorithm would save on it.

    LOG is a CSV file with the columns time, bytes and duration, or start, end and bytes.
    """
    from labctl.compare.meaning import Only
    from labctl.display.plain import for_json
    from labctl.results.runs import load
    from labctl.store.run_folder import require_unused
    from labctl.workload import text as workload
    from labctl.workload.log import Dialect, read_log
    from labctl.workload.savings import savings
    from labctl.workload.sweep import read_sweep
    from labctl.workload.usage import LogUsage

    if sweep is None and (baseline or only):
        raise InputError("--baseline and --only choose within a sweep; add --sweep DIR")
    if headings["duration_column"] and headings["end_column"]:
        raise InputError("give --duration-column or --end-column, not both")
    if out:
        require_unused(out)
    dialect = Dialect(
        columns={key.removesuffix("_column"): name for key, name in headings.items() if name},
        decimal_mark={"point": ".", "comma": ","}.get(decimal or ""),
        date_order=dates,
        time_is_end=None if time_is is None else time_is == "end",
        zone=_zone(timezone) if timezone else None,
        skip_bad_rows=skip_bad_rows,
    )
    swept = sweep and read_sweep(load(sweep), baseline, Only.parse(only))
    usage = LogUsage.of(read_log(log, dialect))
    saved = savings(usage.log.transfers, swept) if swept else None
    if as_json:
        say(json.dumps(for_json(workload.as_data(usage, saved)), indent=1))
    else:
        say("\n".join(workload.as_text(usage, saved)))
    if out:
        from labctl.workload.files import write_files

        out.mkdir(parents=True, exist_ok=True)
        write_files(out, usage, saved)
        warn(f"Figures and tables: {out}")
    elif not as_json:
        warn("For the figures, add --out DIR.")
    if saved and not saved.algorithms:
        raise SystemExit(1)


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(f"no time zone is called {name!r}; write one like Europe/Paris") from None
