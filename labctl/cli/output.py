"""Printing. Results go to standard output, everything else to standard error."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from labctl.analysis.tables import TrialResult
    from labctl.store.run_folder import RunRecord

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def say(text: str = "") -> None:
    click.echo(_CONTROL_CHARACTERS.sub("?", text))


def warn(text: str) -> None:
    click.echo(_CONTROL_CHARACTERS.sub("?", text), err=True)


def print_summary(record: "RunRecord", results: Sequence["TrialResult"]) -> None:
    from rich.console import Console

    from labctl.report import summary

    say("\n".join(["", *summary.heading(record, results), ""]))
    if results:
        # Wider than any terminal: a wrapped line is ugly, but a cut number is wrong.
        console = Console(width=100_000, color_system=None)
        with console.capture() as captured:
            console.print(summary.table(record, results))
        say("\n".join(line.rstrip() for line in captured.get().splitlines()) + "\n")
    say("\n".join(summary.notes(record, results)))
