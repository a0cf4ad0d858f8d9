"""Provision real hosts: tools, the test network, tuning and kernels."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from labctl.errors import InputError, LabctlError
from labctl.provision import programs
from labctl.provision.kernels import boot, recipe_variables, runs_recipe
from labctl.provision.plays import Plays, Reporter
from labctl.spec.inventory import Inventory, InventoryHost
from labctl.spec.recipe import Recipe
from labctl.spec.tuning import Tuning
from labctl.spec.validation import suggest

__all__ = ["Reporter", "boot_kernels", "outdated", "provision_hosts", "runs_recipe", "select_hosts"]


def select_hosts(inventory: Inventory, limit: str | None) -> list[str]:
    """The hosts that --limit names, in the inventory's order. Mere helpers are left out."""
    emulators = {path.host for path in inventory.paths.values()}
    names = {
        name: {name, "all", *host.groups}
        for name, host in inventory.hosts.items()
        if host.lab.address or not _only_helps(host, is_emulator=name in emulators)
    }

    def matching(pattern: str) -> set[str]:
        found = {host for host in names if any(fnmatchcase(n, pattern) for n in names[host])}
        if not found:
            cure = suggest(pattern, set().union(*names.values()))
            raise InputError(f"--limit: {pattern!r} matches no host to provision; {cure}")
        return found

    patterns = [part.strip() for part in ("all" if limit is None else limit).split(",")]
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")] or ["all"]
    chosen = set().union(*map(matching, wanted))
    chosen -= set().union(*(matching(p[1:]) for p in patterns if p.startswith("!")))
    if not chosen:
        raise InputError(f"--limit: {limit!r} leaves no host; exclude fewer")
    return [host for host in names if host in chosen]


def provision_hosts(
    inventory: Inventory,
    hosts: list[str],
    recipe: Recipe | None,
    tuning: Tuning | None,
    *,
    dry_run: bool,
    reporter: Reporter,
) -> None:
    """Give all of `hosts` the tools, and those with a test address the rest."""
    plays = Plays(inventory, reporter, dry_run=dry_run)
    wanted = {host: recipe for host in hosts if recipe and host in inventory.endpoints}
    _check(plays, hosts, wanted)
    profile = tuning.model_dump(exclude_none=True) if tuning else {}
    variables = {"test_network_tuning": profile, "tools_programs": programs.for_ansible()}
    configured = plays.run("configure-hosts.yaml", hosts, variables)
    if configured.status:
        raise LabctlError(configured.describe_failure())
    releases = boot(plays, wanted) if wanted else {}
    for host in hosts:
        if host not in plays.changed:
            reporter.say(f"{host}: nothing to change")
        if recipe and host in releases:
            offer = f", which offers {recipe.algorithm}" if recipe.algorithm else ""
            reporter.say(f"{host}: runs Linux {releases[host]}{offer}")


def boot_kernels(
    inventory: Inventory, wanted: Mapping[str, Recipe], reporter: Reporter
) -> dict[str, str]:
    """Have each host run its recipe's kernel, rebooting only where needed. Returns the releases."""
    if not wanted:
        return {}
    if others := sorted(set(wanted) - set(inventory.endpoints)):
        raise InputError(f"{', '.join(others)}: only a host with a labctl_address gets a kernel")
    plays = Plays(inventory, reporter)
    _check(plays, list(wanted), wanted)
    return boot(plays, wanted)


def outdated(inventory: Inventory, wanted: Mapping[str, Recipe], reporter: Reporter) -> set[str]:
    """The hosts whose kernel is not what their recipe would build today. Nothing is changed."""
    variables = recipe_variables(inventory, wanted)
    plan = Plays(inventory, reporter, dry_run=True).run("boot-kernel.yaml", list(wanted), variables)
    if plan.status:
        raise LabctlError(plan.describe_failure())
    return {
        host
        for host, changes in plan.notes("changes")
        if any(c.startswith("reboot") for c in changes)
    }


def _only_helps(host: InventoryHost, is_emulator: bool) -> bool:
    only_builds = "builder" in host.groups and not is_emulator
    return only_builds or host.ansible.get("connection") == "local"


def _check(plays: Plays, hosts: list[str], wanted: Mapping[str, Recipe]) -> None:
    variables = recipe_variables(plays.inventory, wanted) if wanted else {}
    checked = plays.run("check-hosts.yaml", hosts, variables)
    if checked.status:
        refused = checked.failures and not checked.unreachable
        raise (InputError if refused else LabctlError)(checked.describe_failure())
