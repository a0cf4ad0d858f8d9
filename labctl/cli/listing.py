"""labctl list"""

from pathlib import Path

import click

from labctl import locations
from labctl.cli.output import say
from labctl.errors import InputError

_SECTIONS = {
    "Experiments (labctl run NAME)": locations.EXPERIMENTS,
    "Tuning profiles (tuning: NAME)": locations.TUNING,
    "Kernel recipes (algorithm: NAME, labctl provision --kernel NAME)": locations.KERNELS,
    "Programs (tool: NAME)": locations.PROGRAMS,
    "Inventories (-i NAME)": locations.INVENTORIES,
}


@click.command("list")
def command() -> None:
    """Show the experiments, profiles, recipes, programs and inventories at hand."""
    for heading, folder in _SECTIONS.items():
        say(heading)
        files = locations.named_files(folder)
        width = max(map(len, files), default=0)
        for name, path in sorted(files.items()):
            own = "" if path.resolve().is_relative_to(locations.SHIPPED) else f" [{path}]"
            say(f"  {name:{width}}  {_description(path)}{own}".rstrip())
        say()
    _list_plugins()


def _list_plugins() -> None:
    from labctl.parts import registry

    if plugins := registry.current().plugins:
        say("Plug-ins")
    for plugin in plugins:
        say(f"  {plugin.name}: {', '.join(f'{p.kind} {p.name}' for p in plugin.module.PARTS)}")


def _description(path: Path) -> str:
    from labctl.spec.document import read_table

    if path.parent.name == locations.INVENTORIES:
        first_line = path.read_text(errors="replace").partition("\n")[0]
        return first_line[1:].strip() if first_line.startswith("#") else ""
    try:
        document = read_table(path)
    except InputError:
        return "(cannot be read)"
    text = document.get("title") or document.get("description")
    return " ".join(text.split()) if isinstance(text, str) else ""
