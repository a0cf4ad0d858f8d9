"""labctl provision"""

import click

from labctl.cli import options
from labctl.cli.output import say
from labctl.errors import LabctlError


@click.command("provision")
@click.option("--kernel", required=True, metavar="NAME", help="A recipe in kernels/, or its path.")
@options.inventory
@click.option("--dry-run", is_flag=True, help="Say what would be done.")
def command(kernel: str, inventory_name: str | None, dry_run: bool) -> None:
    """Build a recipe's kernel, boot it, and confirm its algorithm."""
    from labctl.provision.lab_kernel import KernelRequest
    from labctl.runner.virtual import open_lab
    from labctl.spec.inventory import load_inventory
    from labctl.spec.recipe import find_recipe

    inventory = load_inventory(inventory_name)
    say(inventory.describe())
    recipe = find_recipe(kernel)
    request = KernelRequest.of([recipe], inventory.kernel_source)
    cached = request.cached()
    if cached:
        say(f"Already built: {cached}")
    if dry_run:
        say(f"Would {'' if cached else 'build the kernel, '}boot it and check {recipe.name}.")
        return
    survey = open_lab(request).survey()
    offered = ", ".join(sorted(survey.algorithms))
    if recipe.algorithm and recipe.algorithm not in survey.algorithms:
        raise LabctlError(
            f"Linux {survey.release} booted without '{recipe.algorithm}' (it offers {offered}); "
            f"correct 'algorithm' or 'config' in {recipe.origin.source}"
        )
    confirmed = f" offers {recipe.algorithm} for {recipe.name}" if recipe.algorithm else ""
    say(f"Booted Linux {survey.release}{', which' * bool(confirmed)}{confirmed}.")
    say(f"Algorithms: {offered}")
