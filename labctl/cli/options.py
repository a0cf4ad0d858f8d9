"""Options that several commands share."""

import click

inventory = click.option(
    "-i",
    "--inventory",
    "inventory_name",
    metavar="INVENTORY",
    help="Default: $LABCTL_INVENTORY, else ./inventories/default.yaml, else the virtual lab.",
)
