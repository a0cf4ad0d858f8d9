"""labctl compare"""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labctl.cli import options
from labctl.cli.output import say
from labctl.errors import InputError, LabctlError

if TYPE_CHECKING:
    from labctl.compare.outcome import Comparison, Direction


@click.command("compare")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("other", metavar="[OTHER_DIR]", required=False)
@click.option(
    "--threshold",
    metavar="SHARE",
    help="Exit 1 if a cell differs by more, as in 5%, or is missing or has an invalid trial.",
)
@click.option(
    "--direction",
    type=click.Choice(["both", "down", "up"]),
    help="Which differences count against --threshold. Default: both.",
)
@click.option(
    "--only", multiple=True, metavar="AXIS=VALUE", help="Compare only such cells. May be repeated."
)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="COLUMN",
    help="For two runs: a column of the trials, such as fairness, or of a flow, such as share:0. "
    "May be repeated. Default: goodput_bps.",
)
@click.option("--plot", type=click.Path(path_type=Path), metavar="FILE", help="PNG, SVG or PDF.")
@options.narrow
@click.option("--json", "as_json", is_flag=True, help="Print JSON, in base units.")
def command(
    folder: Path,
    other: str | None,
    threshold: str | None,
    direction: "Direction | None",
    only: tuple[str, ...],
    metrics: tuple[str, ...],
    plot: Path | None,
    narrow: bool,
    as_json: bool,
) -> None:
    """Compare a run with published figures or another run.

    The reference is OTHER_DIR, which may also be a file of published figures or its name.
    Without it, it is the figures that the run's experiment names.
    """
    from labctl.compare import figure as comparison_figure
    from labctl.compare import text as shown
    from labctl.display import style
    from labctl.display.plain import for_json

    if direction and threshold is None:
        raise InputError("--direction needs a --threshold, as in --threshold 5%")
    limit = None if threshold is None else _share(threshold)
    if plot:
        style.require_format(plot)
    comparison = _compare(folder, other, only, metrics)
    failures = [] if limit is None else comparison.failures(limit, direction or "both")
    if as_json:
        gate = {"threshold": limit, "direction": direction or "both", "failures": failures}
        data = shown.as_data(comparison) | {"gate": None if limit is None else gate}
        say(json.dumps(for_json(data), indent=1))
    else:
        say("\n".join(shown.as_text(comparison)))
        if limit is not None:
            say("\n".join(["", *shown.gate(comparison, limit, direction or "both")]))
        elif not comparison.rows:
            say("No cell was compared.")
    if plot:
        if not comparison_figure.can_be_drawn(comparison):
            raise LabctlError("there are no cells to draw, or too many; choose some with --only")
        with style.styled(narrow):
            style.save(comparison_figure.figure(comparison), plot)
    if failures or not comparison.rows:
        raise SystemExit(1)


def _share(text: str) -> float:
    from labctl.spec import units

    try:
        return units.fraction(text)
    except ValueError as error:
        raise InputError(f"--threshold: {error}") from None


def _compare(
    folder: Path, other: str | None, assignments: tuple[str, ...], names: tuple[str, ...]
) -> "Comparison":
    from labctl.compare import against_published, against_run
    from labctl.compare.meaning import Only
    from labctl.compare.metrics import Compared
    from labctl.compare.published import find_published
    from labctl.results.runs import load

    only, metrics = Only.parse(assignments), [Compared.parse(name) for name in dict.fromkeys(names)]
    if other == "":  # as from a script's unset variable
        raise InputError("OTHER_DIR is empty; name a run or published figures, or leave it out")
    if other and os.path.isdir(other):  # noqa: PTH112 - Path.is_dir raises on an overlong name
        return against_run(load(folder), load(other), metrics or [Compared()], only)
    figures = find_published(other) if other else None
    if metrics:
        raise InputError("--metric is for two runs; published figures name their own")
    if comparison := against_published(load(folder), figures, only):
        return comparison
    raise InputError(
        f"the experiment of {folder} names no published figures; "
        "add another run's folder, or the figures' file or name"
    )
