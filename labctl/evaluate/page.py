"""An evaluation's report.html."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from labctl.display.rendering import both_widths
from labctl.display.sheet import Entry, Sheet
from labctl.evaluate import text
from labctl.evaluate.derived import DERIVED
from labctl.evaluate.evidence import NOT_TESTED, TABLE, Judged
from labctl.evaluate.figure import figure_of
from labctl.evaluate.references import REFERENCES
from labctl.evaluate.scenarios import Scenario
from labctl.report import html
from labctl.report.review import EXPORTS, PAGE
from labctl.store.durable import write_file


def write_page(
    folder: Path,
    name: str,
    headline: str,
    every: Sequence[Judged],
    scenarios: Mapping[str, Scenario],
    method: Mapping[str, str],
    warnings: Sequence[str],
) -> None:
    slugs = [
        f"{n:02}-{re.sub('[^a-z0-9]+', '-', e.criterion.name.lower())[:60]}"
        for n, e in enumerate(every, 1)
    ]
    tested = {s: e for s, e in zip(slugs, every, strict=True) if e.verdict != NOT_TESTED}
    figures = both_widths({slug: partial(figure_of, e.rows, name) for slug, e in tested.items()})
    (folder / EXPORTS).mkdir(exist_ok=True)
    for slug, files in figures.items():
        for ending, content in files.exports.items():
            write_file(folder / EXPORTS / f"figure-{slug}{ending}", content)
    sections = [
        {
            "slug": slug,
            "criterion": each.criterion,
            "verdict": each.verdict,
            "reason": text.reason(each, name),
            "sheet": _sheet(each, name) if each.rows else None,
            "picture": [html.image_source(files) for files in figures.get(slug, ())],
            "scenarios": [
                (scenario, scenarios[scenario].experiment.heading.title, scenarios[scenario].text)
                for scenario in dict.fromkeys(row.limit.scenario for row in each.rows)
            ],
        }
        for slug, each in zip(slugs, every, strict=True)
    ]
    page = html.render(
        "evaluation.html",
        name=name,
        headline=headline,
        disclaimer=text.DISCLAIMER,
        warnings=warnings,
        sections=sections,
        method=method,
        definitions={each.measure.name: each.definition for each in DERIVED.values()},
        table_file=TABLE,
    )
    write_file(folder / PAGE, page.encode())


def _sheet(judged: Judged, name: str) -> Sheet:
    others = [each for each in REFERENCES if each != name]
    rows: list[list[Entry]] = [
        [
            *(row.scenario, row.verdict, row.measure.heading, row.limit.text),
            *(row.amount(found) for found in (row.found, *map(row.references.__getitem__, others))),
        ]
        for row in judged.rows
    ]
    notes = " ".join(f"In {row.scenario}: {row.note}." for row in judged.rows if row.note)
    header = ["Scenario", "Verdict", "Measure", "Fine if", name, *others]
    return Sheet("evidence", judged.criterion.name, "virtual", header, rows, notes)
