"""Boot recipes' kernels on real hosts, and bring back a host that stays silent."""

import re
from collections.abc import Mapping
from pathlib import Path

from labctl.errors import InputError, LabctlError
from labctl.locations import from_folder
from labctl.provision.plays import Plays
from labctl.provision.power import power_control
from labctl.spec.ansible import Transcript
from labctl.spec.inventory import Inventory
from labctl.spec.recipe import Recipe

# A host that hung while shutting down meets the new kernel only after its first reset.
_RESETS = 2
# A release has at most 64 characters, of which the version and the key may take 22.
_LONGEST_NAME = 40


def release_name(recipe_name: str) -> str:
    """A recipe's name in the letters that a package's name allows."""
    return re.sub(r"[^a-z0-9]+", "-", recipe_name.lower())


def runs_recipe(release: str, recipe_name: str) -> bool:
    """Whether this `uname -r` is that of a labctl build of the recipe."""
    pattern = rf"[0-9.]+(-rc[0-9]+)?-{release_name(recipe_name)}-[0-9a-f]{{8}}"
    return re.fullmatch(pattern, release) is not None


def recipe_variables(inventory: Inventory, wanted: Mapping[str, Recipe]) -> dict[str, object]:
    """What the playbooks need to know of each host's recipe."""
    for host in wanted:
        base = inventory.hosts[host].lab.kernel_base_config
        if base and not from_folder(inventory.path.parent, base).is_file():
            raise InputError(
                f"{inventory.path}: host {host}: labctl_kernel_base_config: there is no file "
                f"{base}; give its path from the inventory's folder"
            )
    return {"kernel_recipes": {host: _as_data(inventory, wanted[host]) for host in wanted}}


def _as_data(inventory: Inventory, recipe: Recipe) -> dict[str, object]:
    if len(recipe.name) > _LONGEST_NAME:
        raise recipe.origin.error(
            f"its name goes into the kernel's release; shorten it to {_LONGEST_NAME} characters"
        )
    source = recipe.source or inventory.kernel_source
    built_here = not any("builder" in host.groups for host in inventory.hosts.values())
    if built_here and source and source.path and not Path(source.path).exists():
        raise InputError(f"the kernel source {source.path} does not exist; correct its path")
    return {
        "name": release_name(recipe.name),
        "algorithm": recipe.algorithm or "",
        "source": source.model_dump(exclude_none=True) if source else {},
        "config": recipe.config,
        "patches": [patch.model_dump(exclude_none=True) for patch in recipe.patches],
        "modules": recipe.modules,
    }


def boot(plays: Plays, wanted: Mapping[str, Recipe]) -> dict[str, str]:
    """Each host's release. If any fails, the others are seen through before the error."""
    outcome = _Outcome()
    variables = recipe_variables(plays.inventory, wanted)
    booted = plays.run("boot-kernel.yaml", list(wanted), variables)
    for host, remarks in booted.notes("remarks"):
        for remark in remarks:
            plays.reporter.say(f"{host}: note: {remark}")
    outcome.add(booted)
    for _ in range(_RESETS):
        resets = _reset(plays, outcome)
        if resets:
            outcome.add(plays.run("recover-kernel.yaml", list(resets), {"kernel_resets": resets}))
    for host in outcome.silent:
        outcome.failures[host] += ", although it was reset; look at its console"
    if outcome.failures:
        raise LabctlError("\n".join(f"{h}: {cause}" for h, cause in outcome.failures.items()))
    return outcome.releases


class _Outcome:
    def __init__(self) -> None:
        self.releases: dict[str, str] = {}
        self.failures: dict[str, str] = {}
        self.silent: list[str] = []

    def add(self, transcript: Transcript) -> None:
        if transcript.status and not transcript.failures:
            raise LabctlError(transcript.describe_failure())
        self.releases |= dict(transcript.notes("running"))
        self.failures = {h: why for h, why in self.failures.items() if h not in self.releases}
        self.failures |= transcript.failures
        self.silent = [host for host, _ in transcript.notes("silent")]


def _reset(plays: Plays, outcome: _Outcome) -> dict[str, str]:
    """Reset the silent hosts, and say how each was."""
    resets = {}
    while outcome.silent:
        host = outcome.silent.pop(0)
        plays.reporter.say(f"{host}: no answer since the boot; it needs a reset")
        try:
            resets[host] = power_control(plays.inventory, host, plays.reporter.say).reset()
        except LabctlError as error:
            outcome.failures[host] += f": {error}. Once reset, it boots the good kernel."
        else:
            plays.reporter.say(f"{host}: {resets[host]}")
    return resets
