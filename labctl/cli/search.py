"""labctl search"""

from typing import Any

import click

from labctl.cli import options
from labctl.cli.output import print_answer, warn


@click.command("search")
@click.argument("experiment")
@click.option(
    "--maximize",
    "--maximise",
    metavar="MEASURE",
    help="Find the cell with the highest value of this, as in goodput_bps.",
)
@click.option(
    "--minimize",
    "--minimise",
    metavar="MEASURE",
    help="Find the lowest instead. share:0 means the share of flow 0.",
)
@click.option(
    "--require",
    multiple=True,
    metavar="CONDITION",
    help="What the cell must meet, as in 'rtt_p95_s < 50ms'. May be repeated.",
)
@click.option(
    "--budget",
    type=click.IntRange(1, 10_000),
    required=True,
    metavar="N",
    help="The most trials to run, with those that confirm the answer.",
)
@click.option(
    "--shrink/--no-shrink",
    default=None,
    help="Simplify the cell that is found. Default: only in a search for the worst.",
)
@options.inventory
@options.overrides
@options.reboot
@options.of_inquiries
def command(
    experiment: str,
    maximize: str | None,
    minimize: str | None,
    require: tuple[str, ...],
    budget: int,
    shrink: bool | None,
    inventory_name: str | None,
    overrides: tuple[str, ...],
    reboot: bool,
    **shared: Any,
) -> None:
    """Find the best or the worst cell of a large matrix.

    It tries a part of EXPERIMENT's cells, confirms the winner with fresh seeds, and leaves
    best.yaml, which replays it.

    \b
    labctl search grid.yaml --maximize goodput_bps --require 'rtt_p95_s < 50ms' --budget 100
    """
    from labctl.search.command import SearchRequest, search
    from labctl.search.goal import Goal
    from labctl.search.inquiry import Options

    goal = Goal.parse(maximize, minimize, require)
    request = SearchRequest(experiment, goal, budget, shrink, inventory_name, overrides, reboot)
    print_answer(search(request, Options(**shared), warn))
