"""labctl restore"""

import click

from labctl.cli import options
from labctl.cli.output import say


@click.command("restore")
@options.inventory
@click.option("--force", is_flag=True, help="Also end a run that still holds the hosts.")
def command(inventory_name: str | None, force: bool) -> None:
    """Put back what an interrupted run changed, and free the hosts."""
    from labctl.spec.inventory import load_inventory
    from labctl.testbed.site import site_for

    inventory = load_inventory(inventory_name)
    say(inventory.describe())
    if not site_for(inventory).restore(force, say):
        raise SystemExit(1)
