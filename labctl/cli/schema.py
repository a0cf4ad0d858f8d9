"""labctl schema"""

import json

import click

from labctl.cli.output import say


@click.command("schema")
def command() -> None:
    """Print the experiment file's JSON Schema, for editors."""
    from labctl.spec.schema import experiment_schema

    say(json.dumps(experiment_schema(), indent=1))
