"""The sections of a run's report, and the tables and figures in each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from labctl.compare import against_published
from labctl.compare import figure as comparison_figure
from labctl.compare import text as comparison
from labctl.display.sheet import Sheet
from labctl.errors import InputError
from labctl.report.cell_captures import CellCaptures
from labctl.report.charts.canvas import Chart
from labctl.report.charts.selection import charts, of_focus
from labctl.report.findings import drift, expectations, harm, stalls, validity
from labctl.report.focus import Focus
from labctl.report.tables import delay_sheets, flow_sheets, goodput_sheets, host_sheets
from labctl.report.wording import count
from labctl.results.contrasts import Contrasts
from labctl.results.expectations import Judgement
from labctl.results.measures import GOODPUT
from labctl.results.runs import Tables
from labctl.results.study import Study


@dataclass(frozen=True)
class Section:
    name: str
    parts: list[Sheet | Chart]
    remarks: list[str]
    notes: Sequence[str] = ()
    """Detail, which is folded away."""

    @classmethod
    def of(cls, name: str, *parts: Sheet | Chart | None, remarks: Sequence[str] = ()) -> "Section":
        return cls(name, [part for part in parts if part], list(remarks))


def sections(
    results: Tables, focus: Focus, contrasts: Contrasts, judgements: list[Judgement]
) -> list[Section]:
    """What the report is about comes first."""
    study, column = focus.whole, focus.measure.column
    if not study.trials:
        return []
    drawn, captures = {c.name: c for c in charts(focus, contrasts)}, CellCaptures(study)

    def take(*names: str) -> list[Chart]:
        return [drawn.pop(name) for name in names if name in drawn]

    own = ["share", "shares"] if column == "share" else []
    lead = _lead(focus, take(*own, *(chart.name for chart in filter(None, [of_focus(focus)]))))
    goodput = Section.of(
        "Goodput",
        goodput_sheets.summary(study) if focus.is_goodput else None,
        *take("goodput", "goodput-map", "gain"),
        None if study.pair or focus.is_about_transfers else goodput_sheets.gains(study, contrasts),
        None if focus.is_about_transfers else goodput_sheets.ranking(study, contrasts),
        goodput_sheets.statistics(study),
        goodput_sheets.trials(study, GOODPUT if focus.is_by_flow else focus.measure),
    )
    of_delay = take("rtt-distribution", "delay-goodput", "queue")
    delay = Section.of("Delay", delay_sheets.delays(study), *of_delay)
    short = Section.of(
        "Transfers", delay_sheets.completions(study), *take("completion-distribution")
    )
    rest = [goodput, delay, short]
    if focus.is_about_delay or focus.is_about_transfers:
        rest = [delay, short, goodput] if focus.is_about_delay else [short, delay, goodput]
    found = [
        lead,
        Section.of("Expectations", expectations.sheet(study, judgements)),
        Section.of("Stalls", stalls.sheet(study)),
        rest[0],
        Section.of("Harm", harm.sheet(study)),
        *rest[1:],
        Section.of("Drift", drift.sheet(study)),
        _published(results, study),
        Section.of(
            "Flows",
            *drawn.values(),
            flow_sheets.rivals(study),
            flow_sheets.fairness(study),
            flow_sheets.shares(study),
            flow_sheets.behaviour(study),
            flow_sheets.streams(study),
            remarks=harm.remarks(study),
        ),
        Section.of("Hosts", host_sheets.nics(study), host_sheets.cores(study)),
        Section.of("Captures", *captures.charts(), captures.sheet(), remarks=captures.remarks()),
    ]
    return [section for section in found if section.parts or section.remarks]


def further_charts(results: Tables, study: Study) -> list[Chart]:
    """Those of the page that need more than the run's tables: a file of figures, or captures."""
    published = [part for part in _published(results, study).parts if isinstance(part, Chart)]
    return [*published, *CellCaptures(study).charts()]


def _lead(focus: Focus, drawn: list[Chart]) -> Section:
    """Empty for goodput, which has its section anyway."""
    if focus.is_goodput:
        return Section.of("Summary")
    about = (focus.study, focus.contrasts, focus.named)
    tested = (
        [] if focus.study.pair else [goodput_sheets.gains(*about), goodput_sheets.ranking(*about)]
    )
    return Section.of("Summary", goodput_sheets.summary(focus.study, focus.named), *drawn, *tested)


def _published(results: Tables, study: Study) -> Section:
    """The run against the figures that its experiment names, if it names any."""
    comparable = len(study.runs) == 1 and any(c.valid and c.manifest for c in study.cells)
    try:
        compared = against_published(results) if comparable else None
    except InputError as error:
        return Section.of("Published", remarks=[f"The published figures cannot be read: {error}"])
    if compared is None:
        return Section.of("Published")
    sheets = comparison.sheets(compared, study.testbed)
    caption = "This run beside the published figures."
    chart = None
    if comparison_figure.can_be_drawn(compared):
        chart = Chart("published", caption, partial(comparison_figure.figure, compared))
    section = Section.of("Published", chart, *sheets, remarks=[f"Against {compared.reference}."])
    return replace(section, notes=comparison.notes(compared))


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
