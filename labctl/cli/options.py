"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change a value of the file, as in duration=10s or 'matrix.streams=[1,8]'.",
)
inventory = click.option(
    "-i",
    "--inventory",
    "inventory_name",
    metavar="INVENTORY",
    help="The file that lists your hosts, or `virtual` for the virtual lab. Default: "
    "$LABCTL_INVENTORY, else ./inventories/default.yaml, else the virtual lab.",
)
out = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new folder for the results. Default: results/NAME-DATE-TIME.",
)
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**63 - 1),
    metavar="N",
    help="Repeat the order and randomness of an earlier run. Default: the experiment's own, "
    "or else a new one.",
)
jobs = click.option(
    "--jobs",
    type=click.IntRange(1, 4096),
    metavar="N",
    help="Virtual trials to run at once. Default: all cores, or all the workers' threads.",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run virtual trials on this Dask cluster."
)
reboot = click.option(
    "--reboot", is_flag=True, help="Allow rebooting real hosts into other kernels."
)
_reopen = click.option(
    "--resume",
    is_flag=True,
    help="Allow an --out folder that is already finished. An unfinished one always goes on.",
)


def of_inquiries(command: Callable[..., None]) -> Callable[..., None]:
    """What search, tune and evaluate share."""
    return out(seed(jobs(scheduler(_reopen(command)))))


narrow = click.option(
    "--narrow", is_flag=True, help="Draw --plot 3.3 inches wide, for one column of a paper."
)
