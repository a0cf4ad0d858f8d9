"""The two things that a run is compared with: published figures, and another run."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from labctl.compare.cells import RunCells
from labctl.compare.matching import Figure, Matcher
from labctl.compare.meaning import Only, meaning
from labctl.compare.metrics import Compared
from labctl.compare.outcome import ComparedTable, Comparison
from labctl.compare.published import published_for, read_published
from labctl.compare.setups import differences, flattened
from labctl.errors import InputError
from labctl.results.runs import Tables
from labctl.results.statistics import Estimate
from labctl.spec.testbeds import testbed_kind
from labctl.spec.validation import origin_of, suggest
from labctl.store.run_folder import RunFolder

_EVERY_CELL = Only()


def against_published(
    results: Tables, path: Path | None = None, only: Only = _EVERY_CELL
) -> Comparison | None:
    """By default with the figures that its experiment names; None if there are none."""
    path = path or published_for(RunFolder.open(results.path))
    if path is None:
        return None
    published, document = read_published(path)
    matcher, facts, tables = Matcher(RunCells(results), only), flattened(published.setup), []
    places: list[Mapping[str, Any]] = []
    for number, table in enumerate(published.tables):
        figures = {}
        for index, entry in table.entries():
            if meaning(entry.at) in figures:
                origin = origin_of(document, ("tables", number, "cells", index))
                raise origin.error("is 'at' the same place as an earlier cell; keep one")
            figure = Figure(
                *(entry.at, entry.estimate, facts),
                note=entry.note,
                gain_over=table.gain_over,
                between=entry.between,
            )
            figures[meaning(entry.at)] = figure
            places.append(entry.at)
        if kept := [figure for figure in figures.values() if only.keeps(figure.at)]:
            about = (table.name, table.measured, table.quantity, table.unit)
            tables.append(matcher.table(*about, kept))
    only.require_among([*places, *(cell.labels for cell in matcher.run.cells)])
    reference = f"{published.source} [{path.name}]"
    return _conclude(matcher, tables, reference, published.notes, other=None)


def against_run(
    results: Tables, other: Tables, metrics: list[Compared], only: Only = _EVERY_CELL
) -> Comparison:
    matcher, reference, tables = Matcher(RunCells(results), only), RunCells(other), []
    only.require_among([cell.labels for cell in reference.cells + matcher.run.cells])
    for metric in metrics:
        columns = matcher.run.columns(metric.flow)
        if metric.column not in columns:
            raise InputError(
                f"no metric is called {metric.column!r}; {suggest(metric.column, columns)}"
            )
        figures = []
        for cell in filter(lambda cell: only.keeps(cell.labels), reference.cells):
            values = reference.samples([cell], metric)
            left_out = sum(map(math.isnan, values))
            about = (cell.labels, Estimate.of(values), cell.facts, left_out)
            figures.append(Figure(*about, unsettled=reference.unsettled(cell, metric)))
        tables.append(matcher.table("", "", metric, metric.usual_unit, figures))
    return _conclude(matcher, tables, _describe(reference), [], reference)


def _conclude(
    matcher: Matcher,
    tables: list[ComparedTable],
    reference: str,
    notes: list[str],
    other: RunCells | None,
) -> Comparison:
    unfinished = [
        f"the {role} is unfinished: {run.shortfall}"
        for role, run in (("run", matcher.run), ("reference", other))
        if run and run.shortfall
    ]
    testbeds = (run.folder.record.testbed for run in (matcher.run, other) if run)
    if not all(testbed_kind(name).records_set_up for name in testbeds):
        notes = [*notes, "Imported logs record little of their set-up, so more may have differed."]
    alone = (cell.labels for cell in matcher.run.cells if cell not in matcher.seen)
    return Comparison(
        run=_describe(matcher.run),
        reference=reference,
        is_published=other is None,
        tables=tables,
        extra=list(filter(matcher.only.keeps, alone)),
        differences=differences(matcher.pairs.values(), partial=other is None),
        unfinished=unfinished,
        notes=notes,
    )


def _describe(run: RunCells) -> str:
    record = run.folder.record
    return f"{record.title} [{run.folder.path.resolve().name}; testbed: {record.testbed}]"
