"""labctl doctor"""

import click

from labctl.cli import options
from labctl.cli.output import say


@click.command("doctor")
@click.argument("experiment", required=False)
@options.inventory
def command(experiment: str | None, inventory_name: str | None) -> None:
    """Check a testbed, and name the cure for each fault. Nothing is changed.

    With EXPERIMENT, check for what that needs.
    """
    from labctl.plan.plan import make_plan
    from labctl.runner.doctor import examine
    from labctl.runner.site import site_for
    from labctl.spec.experiment import load_experiment
    from labctl.spec.inventory import load_inventory

    inventory = load_inventory(inventory_name)
    say(inventory.describe())
    review = site_for(inventory, may_reboot=False).review
    plan = make_plan(load_experiment(experiment), inventory, 0, review) if experiment else None
    faults = 0
    for finding in examine(inventory, plan):
        say(f"{finding.level:5}  {finding.subject}: {finding.text}")
        faults += finding.level == "FAULT"
    say(f"Faults: {faults}." if faults else "No faults.")
    if faults:
        raise SystemExit(1)
