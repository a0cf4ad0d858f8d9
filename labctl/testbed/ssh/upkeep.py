"""What is done to real hosts between runs: provisioning, and restoring."""

import time
from collections.abc import Callable
from contextlib import nullcontext

from labctl.display.progress import bar
from labctl.errors import LabctlError
from labctl.provision.hosts import provision_hosts, select_hosts
from labctl.remote.fleet import fleet, lab_hosts, log_in
from labctl.remote.host import Remote, on_each
from labctl.remote.lease import NOTICED_WITHIN_S, Lease
from labctl.spec.inventory import Inventory
from labctl.spec.recipe import Recipe
from labctl.spec.tuning import Tuning


def provision(
    inventory: Inventory,
    recipe: Recipe | None,
    tuning: Tuning | None,
    limit: str | None,
    dry_run: bool,
    say: Callable[[str], None],
) -> None:
    hosts = select_hosts(inventory, limit)
    with fleet(inventory, hosts) as remotes, bar(say) as shown:
        log_in(remotes.values())
        with nullcontext() if dry_run else Lease(remotes.values(), "provision").held():
            provision_hosts(inventory, hosts, recipe, tuning, dry_run=dry_run, reporter=shown)


def restore(inventory: Inventory, force: bool, say: Callable[[str], None]) -> bool:
    with fleet(inventory, lab_hosts(inventory)) as remotes:
        outcomes = on_each(remotes.values(), lambda remote: _restore(remote, force)).values()
    say("\n".join(text for _, text in outcomes))
    return all(succeeded for succeeded, _ in outcomes)


def _restore(remote: Remote, force: bool) -> tuple[bool, str]:
    """Each host by itself, so that one lost host does not keep the others changed."""
    try:
        remote.log_in()
        lease = Lease([remote], "restore")
        with lease.held(force) as undone:
            steps = undone[remote.name].splitlines()
            if lease.ended_a_run:  # the host is not free until any play of that run has stopped
                time.sleep(NOTICED_WITHIN_S)
    except LabctlError as error:
        return False, str(error)
    heading = "restored, by these steps of its journal" if steps else "nothing to undo"
    return True, "\n  ".join([f"{remote.name}: {heading}", *steps])
