"""labctl provision"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from labctl.cli import options
from labctl.cli.output import say
from labctl.errors import InputError, LabctlError

if TYPE_CHECKING:
    from labctl.spec.inventory import Inventory
    from labctl.spec.recipe import Recipe
    from labctl.spec.tuning import Tuning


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

    inventory = load_inventory(inventory_name)
    say(inventory.describe())
    recipe = find_recipe(kernel) if kernel else None
    profile = None
    if tuning:
        profile = validate(Tuning, read_profile(Text.at(Origin("--tuning"), tuning), Path()))
    if inventory.testbed == "ssh":
        _real_hosts(inventory, recipe, profile, limit, dry_run)
    elif recipe is None:
        raise InputError("the virtual lab needs only a kernel; add, say, --kernel hstcp")
    else:
        if profile or limit:
            say("The virtual lab makes and tunes its hosts anew for each trial.")
        _virtual_lab(inventory, recipe, dry_run)


def _real_hosts(
    inventory: "Inventory",
    recipe: "Recipe | None",
    tuning: "Tuning | None",
    limit: str | None,
    dry_run: bool,
) -> None:
    from contextlib import nullcontext

    from labctl.display.progress import bar
    from labctl.provision.hosts import provision_hosts, select_hosts
    from labctl.remote.fleet import fleet, log_in
    from labctl.remote.lease import Lease

    hosts = select_hosts(inventory, limit)
    with fleet(inventory, hosts) as remotes, bar(say) as shown:
        log_in(remotes.values())
        with nullcontext() if dry_run else Lease(remotes.values(), "provision").held():
            provision_hosts(inventory, hosts, recipe, tuning, dry_run=dry_run, reporter=shown)


def _virtual_lab(inventory: "Inventory", recipe: "Recipe", dry_run: bool) -> None:
    from labctl.display.progress import bar
    from labctl.provision.lab_kernel import KernelRequest
    from labctl.testbed.virtual.site import open_lab

    request = KernelRequest.of([recipe], inventory.kernel_source)
    cached = request.cached()
    if cached:
        say(f"Already built: {cached}")
    if dry_run:
        say(f"Would {'' if cached else 'build the kernel, '}boot it and check {recipe.name}.")
        return
    with bar() as shown:
        survey = open_lab(request, shown).survey()
    offered = ", ".join(sorted(survey.algorithms))
    if recipe.algorithm and recipe.algorithm not in survey.algorithms:
        raise LabctlError(
            f"Linux {survey.release} booted without '{recipe.algorithm}' (it offers {offered}); "
            f"correct 'algorithm' or 'config' in {recipe.origin.source}"
        )
    confirmed = f", which offers {recipe.algorithm} for {recipe.name}" if recipe.algorithm else ""
    say(f"Booted Linux {survey.release}{confirmed}.")
    say(f"Algorithms: {offered}")
