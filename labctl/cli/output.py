"""Printing. Results go to standard output, everything else to standard error."""

import re
import sys
from typing import TYPE_CHECKING

import click

from labctl.display.streams import discard

if TYPE_CHECKING:
    from rich.table import Table

    from labctl.results.study import Study
    from labctl.search.inquiry import Answer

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


def print_answer(answer: "Answer") -> None:
    """Exits with 1 unless it is a good one."""
    say("\n".join(["", *answer.lines]))
    if not answer.is_good:
        raise SystemExit(1)


def print_summary(study: "Study") -> None:
    """The table of one run, and its answer."""
    from labctl.report.findings import stalls
    from labctl.report.findings.answer import answer
    from labctl.report.findings.headlines import findings
    from labctl.report.focus import Focus
    from labctl.report.tables import goodput_sheets, summary
    from labctl.results.contrasts import Contrasts

    (run,) = study.runs.values()
    record, results, focus = run.folder.record, run.results, Focus.of(study)
    sheet = None if focus.is_goodput else goodput_sheets.summary(focus.study, focus.named)
    say("\n".join(["", *summary.heading(record, results), ""]))
    if results:
        _print_table(summary.table_of(sheet) if sheet else summary.table(record, results))
    if both_ways := stalls.sheet(study):
        _print_table(summary.table_of(both_ways))
    say("\n".join(summary.notes(record, results, sheet)))
    say("\n".join(["", *answer(focus, findings(study, Contrasts(study), focus)), ""]))


def _print_table(table: "Table") -> None:
    from rich.console import Console

    # Wider than any terminal: a wrapped line is ugly, but a cut number is wrong.
    console = Console(width=100_000, color_system=None)
    with console.capture() as captured:
        console.print(table)
    say("\n".join(line.rstrip() for line in captured.get().splitlines()) + "\n")


def print_verdicts(study: "Study") -> bool:
    """Of stalls, of drift and of `expect`. Returns whether all of that was met."""
    from labctl.report.findings import drift, expectations, stalls
    from labctl.results.expectations import judge

    judgements = judge(study)
    missed = expectations.warnings(study, judgements)
    doubts = [*stalls.warnings(study), *drift.warnings(study)]
    for line in [*doubts, *missed, *expectations.all_met(judgements)]:
        say(line)
    return not missed
