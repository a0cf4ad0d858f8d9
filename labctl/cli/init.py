"""labctl init"""

import json
import os
import shlex
from contextlib import ExitStack
from pathlib import Path

import click

from labctl.cli.output import say
from labctl.errors import InputError

_FIRST_EXPERIMENT = Path(__file__).with_name("first.yaml")


@click.command("init")
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default=".")
def command(folder: Path) -> None:
    """Start a lab folder, with a commented experiment and inventory."""
    from labctl.spec import inventory
    from labctl.spec.schema import experiment_schema
    from labctl.store.durable import replacing

    example = inventory.VIRTUAL.with_name("dell-netem.yaml")
    files = {
        folder / "experiments" / _FIRST_EXPERIMENT.name: _FIRST_EXPERIMENT.read_text(),
        folder / "experiments" / "schema.json": json.dumps(experiment_schema(), indent=1),
        folder / inventory.DEFAULT: inventory.VIRTUAL.read_text(),
        folder / inventory.DEFAULT.with_name(example.name): example.read_text(),
    }
    if existing := [str(path) for path in files if os.path.lexists(path)]:
        raise InputError(f"this would overwrite {', '.join(existing)}; name another folder")
    with ExitStack() as all_or_none:
        for path, text in files.items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"cannot make {path.parent}: {error.strerror}") from None
            all_or_none.enter_context(replacing(path)).write_text(text)
    for path in files:
        say(f"Wrote {path}")
    enter = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    say(f"Next: {enter}labctl run {_FIRST_EXPERIMENT.name}")
