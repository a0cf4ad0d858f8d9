"""Printing. Results go to standard output, everything else to standard error."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from labctl.display.streams import discard

if TYPE_CHECKING:
    from labctl.measure.trial_result import TrialResult
    from labctl.store.run_folder import RunRecord

LOST_OUTPUT = "labctl.lost_output"
"""The key, in click's `meta`, of why standard output could not be written."""
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def say(text: str = "") -> None:
    try:
        click.echo(_CONTROL_CHARACTERS.sub("?", text))
    except OSError as error:
        discard(sys.stdout)
        # A reader that has had enough is no fault. Anything else is told once the work is done.
        if not isinstance(error, BrokenPipeError):
            context = click.get_current_context(silent=True)
            if context is None:
                raise
            context.meta[LOST_OUTPUT] = error.strerror


def warn(text: str) -> None:
    try:
        click.echo(_CONTROL_CHARACTERS.sub("?", text), err=True)
    except OSError:
        discard(sys.stderr)


def print_summary(record: "RunRecord", results: Sequence["TrialResult"]) -> None:
    from rich.console import Console

    from labctl.report.tables import summary

    say("\n".join(["", *summary.heading(record, results), ""]))
    if results:
        # Wider than any terminal: a wrapped line is ugly, but a cut number is wrong.
        console = Console(width=100_000, color_system=None)
        with console.capture() as captured:
            console.print(summary.table(record, results))
        say("\n".join(line.rstrip() for line in captured.get().splitlines()) + "\n")
    say("\n".join(summary.notes(record, results)))
