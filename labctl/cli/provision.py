"""labctl provision"""

from pathlib import Path

import click

from labctl.cli import options
from labctl.cli.output import say


@click.command("provision")
@click.option("--kernel", metavar="NAME", help="A recipe in kernels/, or its path.")
@options.inventory
@click.option("--tuning", metavar="NAME", help="A profile, to be kept across reboots.")
@click.option("--limit", metavar="HOSTS", help="Only these hosts or groups, with commas between.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
def command(
    kernel: str | None,
    inventory_name: str | None,
    tuning: str | None,
    limit: str | None,
    dry_run: bool,
) -> None:
    """Build a recipe's kernel, boot it, and confirm its algorithm.

    Real hosts also get the tools, their test addresses and routes, and any tuning.
    """
    from labctl.spec.document import Origin, Text
    from labctl.spec.inventory import load_inventory
    from labctl.spec.recipe import find_recipe
    from labctl.spec.tuning import Tuning, read_profile
    from labctl.spec.validation import validate
    from labctl.testbed.site import site_for

    inventory = load_inventory(inventory_name)
    say(inventory.describe())
    recipe = find_recipe(kernel) if kernel else None
    profile = None
    if tuning:
        profile = validate(Tuning, read_profile(Text.at(Origin("--tuning"), tuning), Path()))
    site_for(inventory).provision(recipe, profile, limit, dry_run, say)
