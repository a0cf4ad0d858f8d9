"""labctl restore"""

import time
from typing import TYPE_CHECKING

import click

from labctl.cli import options
from labctl.cli.output import say
from labctl.errors import LabctlError

if TYPE_CHECKING:
    from labctl.remote.host import Remote


@click.command("restore")
@options.inventory
@click.option("--force", is_flag=True, help="Also end a run that still holds the hosts.")
def command(inventory_name: str | None, force: bool) -> None:
    """Put back what an interrupted run changed, and free the hosts."""
    from labctl.remote.fleet import fleet, lab_hosts
    from labctl.remote.host import on_each
    from labctl.remote.lease import NOTICED_WITHIN_S, Lease
    from labctl.spec.inventory import load_inventory

    inventory = load_inventory(inventory_name)
    say(inventory.describe())
    if inventory.testbed == "virtual":
        say("Nothing to restore: the virtual lab keeps nothing between trials.")
        return

    def restore(remote: "Remote") -> tuple[bool, str]:
        # Each by itself, so that one lost host does not keep the others changed.
        try:
            remote.log_in()
            lease = Lease([remote], "restore")
            with lease.held(force) as undone:
                steps = undone[remote.name].splitlines()
                if lease.ended_a_run:  # the host is not free until any play of that run has stopped
                    time.sleep(NOTICED_WITHIN_S)
        except LabctlError as error:
            return False, str(error)
        return True, "\n  ".join(
            [f"{remote.name}: {'restored' if steps else 'nothing to undo'}", *steps]
        )

    with fleet(inventory, lab_hosts(inventory)) as remotes:
        outcomes = on_each(remotes.values(), restore).values()
    say("\n".join(text for _, text in outcomes))
    if not all(succeeded for succeeded, _ in outcomes):
        raise SystemExit(1)
