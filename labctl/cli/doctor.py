"""labctl doctor"""

import json

import click

from labctl.cli import options
from labctl.cli.output import say
from labctl.errors import InputError


@click.command("doctor")
@click.argument("experiment", required=False)
@options.inventory
@options.overrides
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def command(
    experiment: str | None, inventory_name: str | None, overrides: tuple[str, ...], as_json: bool
) -> None:
    """Check a testbed, and name the cure for each fault.

    With EXPERIMENT, check for what that needs: its trials are set up without traffic, and
    everything is put back.
    """
    from labctl.plan.plan import make_plan
    from labctl.spec.experiment import load_experiment
    from labctl.spec.inventory import load_inventory
    from labctl.testbed.site import site_for

    if overrides and not experiment:
        raise InputError("--set changes an experiment; name one, as in: labctl doctor table14.yaml")
    inventory = load_inventory(inventory_name)
    if not as_json:
        say(inventory.describe())
    site, plan = site_for(inventory), None
    if experiment:
        plan = make_plan(load_experiment(experiment, overrides), inventory, 0, site.review)
    findings = []
    for finding in site.examine(plan):
        findings.append(finding)
        if not as_json:
            say(f"{finding.level:5}  {finding.subject}: {finding.text}")
    faults = sum(finding.is_fault for finding in findings)
    if as_json:
        records = [finding.as_record() for finding in findings]
        say(json.dumps({"faults": faults, "findings": records}, indent=1))
    else:
        say(f"Faults: {faults}." if faults else "No faults.")
    if faults:
        raise SystemExit(1)
