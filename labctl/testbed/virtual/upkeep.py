"""The virtual lab's kernel: building it, and `provision`."""

from collections.abc import Callable
from pathlib import Path

from labctl.display.progress import Bar, bar
from labctl.errors import LabctlError
from labctl.provision import programs
from labctl.provision.lab_kernel import BUILD_NOTICE, KernelRequest
from labctl.spec.recipe import Recipe, Source
from labctl.testbed.virtual import tools
from labctl.testbed.virtual.lab import VirtualLab


def built(request: KernelRequest, bar: Bar) -> Path:
    tools.require([])
    kernel = request.cached()
    if kernel is None:
        bar.say(BUILD_NOTICE)
        kernel = request.build(bar.show)
    return kernel


def install_programs(dry_run: bool, say: Callable[[str], None], optional_too: bool) -> None:
    """On this machine, whose files the lab's hosts see."""
    for program in programs.at_hand():
        if program.is_optional and not optional_too:
            continue
        if packaged := [need for need in tools.lacking(program.needs) if need.apt or need.dnf]:
            say(programs.install_here(packaged, dry_run))
        missing = [n for n in tools.lacking(program.needs) if not (dry_run and n in packaged)]
        if missing:
            commands = ", ".join(need.command for need in missing)
            raise LabctlError(
                f"{program.file} needs {commands}, which no package that it names has brought; "
                "install that in /usr/local/bin, or correct 'needs'"
            )


def provision(
    recipe: Recipe, source: Source | None, dry_run: bool, say: Callable[[str], None]
) -> None:
    request = KernelRequest.of([recipe], source)
    cached = request.cached()
    if cached:
        say(f"Already built: {cached}")
    if dry_run:
        say(f"Would {'' if cached else 'build the kernel, '}boot it and check {recipe.name}.")
        return
    with bar() as shown:
        survey = VirtualLab(built(request, shown)).survey()
    offered = ", ".join(sorted(survey.algorithms))
    if recipe.algorithm and recipe.algorithm not in survey.algorithms:
        raise LabctlError(
            f"Linux {survey.release} booted without '{recipe.algorithm}' (it offers {offered}); "
            f"correct 'algorithm' or 'config' in {recipe.origin.source}"
        )
    confirmed = f", which offers {recipe.algorithm} for {recipe.name}" if recipe.algorithm else ""
    say(f"Booted Linux {survey.release}{confirmed}.")
    say(f"Algorithms: {offered}")
