"""Options that several commands share."""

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
    help="Default: $LABCTL_INVENTORY, else ./inventories/default.yaml, else the virtual lab.",
)
