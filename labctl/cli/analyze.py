"""labctl analyze"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from labctl.cli import options
from labctl.cli.output import say, warn
from labctl.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_Number = TypeVar("_Number", int, float)
_FILE = click.Path(path_type=Path, dir_okay=False)
_CAPTURE = click.Path(path_type=Path, dir_okay=False, allow_dash=True)


@click.command("analyze")
@click.argument("paths", metavar="CAPTURE...", type=_CAPTURE, nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print every figure of every flow, as JSON.")
@click.option("--plot", type=_FILE, help="Draw into a .png, .svg or .pdf file.")
@click.option(
    "--kind",
    type=click.Choice(["outstanding", "sequence", "throughput", "rtt"]),
    default="outstanding",
    help="What to draw. Default: outstanding data.",
)
@click.option("--series", type=_FILE, help="Write a row a packet to a .csv or .parquet file.")
@click.option(
    "--flow",
    "flows",
    multiple=True,
    type=click.IntRange(0, 10**6),
    metavar="N",
    help="Show, draw or write this flow. May be repeated. Default: the busiest.",
)
@click.option(
    "--from", "start", metavar="TIME", help="Draw or write from this time on, as in 2.5s."
)
@click.option("--to", "end", metavar="TIME", help="Draw or write up to this time.")
@click.option("--algorithm", metavar="NAME", help="Compare with reno, hstcp or scalable alone.")
@click.option(
    "--rate", metavar="RATE", help="The path's rate, to draw its bandwidth-delay product."
)
@click.option("--rtt", metavar="TIME", help="The path's idle round trip. Default: the least seen.")
@click.option("--title", help="Of the plot. Default: the capture's name.")
@options.narrow
def command(
    paths: tuple[Path, ...],
    as_json: bool,
    plot: Path | None,
    kind: str,
    series: Path | None,
    flows: tuple[int, ...],
    start: str | None,
    end: str | None,
    algorithm: str | None,
    rate: str | None,
    rtt: str | None,
    title: str | None,
    narrow: bool,
) -> None:
    """Measure the TCP and SCTP flows of a packet capture.

    CAPTURE is pcap or pcapng, plain or compressed with gzip, bzip2 or xz; anything that editcap
    reads; or - for standard input. Several rotated files are read as one.
    """
    from labctl.capture import data, reader
    from labctl.capture import text as capture_text
    from labctl.capture.api import known_of, time_range
    from labctl.spec import units

    range_s = time_range(_read("--from", start, units.duration), _read("--to", end, units.duration))
    known = known_of(algorithm, _read("--rate", rate, units.rate), _read("--rtt", rtt, units.delay))
    if range_s and not (plot or series):
        raise InputError("--from and --to choose what --plot and --series hold; add one of those")
    if plot:
        from labctl.capture import plots as capture_plots
        from labctl.display import style

        _require_target(plot, style.FORMATS, paths)
    if series:
        _require_target(series, (".csv", ".parquet"), paths)
    buckets = reader.EVERY_PACKET if series else reader.THINNED if plot else reader.NO_SERIES
    selection = reader.SeriesChoice(buckets, range_s, list(flows) or None)
    capture = data.read_capture(paths, selection, known)
    summary = capture.summary
    count = max(len(summary["flows"]), len(summary["sctp"]))
    if flows and max(flows) >= count:
        raise InputError(
            f"there is no flow {max(flows)}; {capture.name} has {count}, counted from 0"
        )
    if plot:
        with style.styled(narrow):
            style.save(capture_plots.draw(capture, kind, title, flows, range_s), plot)
    if series:
        _write(data.series_table(capture.buffers), series)
    say(json.dumps(summary) if as_json else "\n".join(capture_text.describe(summary, list(flows))))
    for text in capture.warnings:
        warn(f"Warning: {text}")
    if summary["file"]["damaged"]:
        raise SystemExit(1)


def _read(option: str, text: str | None, parse: Callable[[object], _Number]) -> _Number | None:
    try:
        return None if text is None else parse(text)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None


def _require_target(target: Path, suffixes: tuple[str, ...], captures: tuple[Path, ...]) -> None:
    if target.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {target}; end its name with {' or '.join(suffixes)}")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {target}: there is no folder {target.parent}")
    if target.resolve() in (capture.resolve() for capture in captures):
        raise InputError(f"{target} is the capture itself; choose another name")


def _write(table: "pd.DataFrame", path: Path) -> None:
    import pyarrow as pa
    from pyarrow import csv, parquet

    from labctl.store.durable import replacing

    whole = [name for name in table.columns if "_byte" in name and "average" not in name]
    arrow = pa.Table.from_pandas(table.astype(dict.fromkeys(whole, "Int64")), preserve_index=False)
    with replacing(path) as partial, partial.open("wb") as file:
        (csv.write_csv if path.suffix.lower() == ".csv" else parquet.write_table)(arrow, file)
