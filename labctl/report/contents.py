"""The sections of a run's report, and the tables and figures in each."""

from collections.abc import Sequence
from dataclasses import dataclass

from labctl.compare import against_published
from labctl.compare import figure as comparison_figure
from labctl.compare import text as comparison
from labctl.display.sheet import Sheet
from labctl.display.style import styled
from labctl.errors import InputError
from labctl.report.cell_captures import CellCaptures
from labctl.report.charts.canvas import Chart
from labctl.report.charts.selection import charts
from labctl.report.findings import drift, validity
from labctl.report.tables import flow_sheets, goodput_sheets, host_sheets
from labctl.report.wording import count
from labctl.results.contrasts import Contrasts
from labctl.results.runs import Tables
from labctl.results.study import Study

_OF_GOODPUT = ("goodput", "goodput-map", "gain")


@dataclass(frozen=True)
class Section:
    name: str
    parts: list[Sheet | Chart]
    remarks: list[str]

    @classmethod
    def of(cls, name: str, *parts: Sheet | Chart | None, remarks: Sequence[str] = ()) -> "Section":
        return cls(name, [part for part in parts if part], list(remarks))


def sections(results: Tables, study: Study, contrasts: Contrasts) -> list[Section]:
    if not study.trials:
        return []
    drawn, captures = charts(study, contrasts), CellCaptures(study)
    found = [
        Section.of(
            "Goodput",
            goodput_sheets.summary(study),
            *(chart for chart in drawn if chart.name in _OF_GOODPUT),
            None if study.pair else goodput_sheets.gains(study, contrasts),
            goodput_sheets.ranking(study, contrasts),
            goodput_sheets.statistics(study),
            goodput_sheets.trials(study),
        ),
        Section.of("Drift", drift.sheet(study)),
        _published(results, study),
        Section.of(
            "Flows",
            *(chart for chart in drawn if chart.name not in _OF_GOODPUT),
            flow_sheets.rivals(study),
            flow_sheets.fairness(study),
            flow_sheets.shares(study),
            flow_sheets.behaviour(study),
            flow_sheets.streams(study),
        ),
        Section.of("Hosts", host_sheets.nics(study), host_sheets.cores(study)),
        Section.of("Captures", *captures.charts(), captures.sheet(), remarks=captures.remarks()),
    ]
    return [section for section in found if section.parts or section.remarks]


def _published(results: Tables, study: Study) -> Section:
    """The run against the figures that its experiment names, if it names any."""
    comparable = any(cell.valid and cell.manifest for cell in study.cells)
    try:
        compared = against_published(results) if comparable else None
    except InputError as error:
        return Section.of("Published", remarks=[f"The published figures cannot be read: {error}"])
    if compared is None:
        return Section.of("Published")
    sheets = comparison.sheets(compared, study.testbed)
    with styled():
        figure = comparison_figure.figure(compared)
    caption = "This run beside the published figures."
    chart = Chart.drawn("published", caption, figure) if figure else None
    remarks = [f"Against {compared.reference}.", " ".join(comparison.notes(compared))]
    return Section.of("Published", chart, *sheets, remarks=remarks)


def validity_section(study: Study) -> Section:
    problems = validity.problems(study)
    section = Section.of("Validity", problems, validity.unmade_checks(study))
    if not problems:
        trials = count(len(study.trials), "trial")
        section.remarks.append(f"Of {trials}, none failed and none failed a check.")
    if attempts := sum(len(run.folder.attempts()) for run in study.runs.values()):
        section.remarks.append(
            f"Failed in the set-up and tried again: {count(attempts, 'attempt')}. No table counts "
            "them; attempts/ keeps their files."
        )
    return section
