"""`labctl.Results`: results that summarise, draw and display themselves."""

import re
from typing import TYPE_CHECKING

import pandas as pd

from labctl.display.python_words import for_python
from labctl.errors import InputError
from labctl.results import runs as tables

# SciPy, matplotlib and Jinja are imported where they are used: loading needs none of them.
if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from labctl.report.charts.canvas import Chart
    from labctl.report.findings.opening import Opening
    from labctl.report.trial import Trial
    from labctl.results.study import Study
    from labctl.results.summary import WhichFlow


class Results(tables.Tables):
    """`trials`, `flows` and `intervals` are DataFrames; docs/python.md describes the rest."""

    def summary(self, measure: str = "goodput_bps", flow: "WhichFlow" = None) -> pd.DataFrame:
        """One row a cell: n, mean, deviation and 95% interval, the gain, and any drift.

        `measure` is a column of `trials` or of `flows`. `flow` is a flow's number, or "each" for
        a row a flow, which a column that only flows have gets anyway.
        """
        from labctl.report.flow_names import names_in
        from labctl.report.summary_frame import summary_frame
        from labctl.results.summary import study_of

        measure, flow = _of_one_flow(measure, flow)
        whole = self._study()
        return summary_frame(study_of(self, whole, measure, flow, names_in(whole.cells)), measure)

    def findings(self) -> list[str]:
        """The sentences that open the report: its answer, any warnings, and then the detail."""
        return self._opening().sentences

    @property
    def expectations(self) -> pd.DataFrame:
        """A row for each condition of `expect` and each cell: the mean found, and if it was met."""
        from labctl.results.expectations import as_table

        return as_table(self._study())

    @property
    def misses(self) -> list[str]:
        """A sentence for each miss of `expect`. With any, `labctl run` would have exited with 1."""
        from labctl.report.findings.expectations import misses
        from labctl.results.expectations import judge

        study = self._study()
        return misses(study, judge(study))

    def figures(self, *, narrow: bool = False) -> "dict[str, Figure]":
        """Every figure of the report, by name. A `narrow` one fits one column of a paper."""
        charts = self._charts() | self._further_charts()
        return {name: chart.figure(narrow) for name, chart in charts.items()}

    def plot(
        self, name: str | None = None, flow: "WhichFlow" = None, *, narrow: bool = False
    ) -> "Figure":
        """One of `figures`, by default the first; or the means of any measure of `summary`."""
        return self._chart(*_of_one_flow(name, flow) if name else (None, flow)).figure(narrow)

    def _chart(self, name: str | None, flow: "WhichFlow") -> "Chart":
        from labctl.report.charts.selection import of_any
        from labctl.report.flow_names import names_in
        from labctl.results.measures import of_column
        from labctl.results.summary import study_of

        charts = self._charts()
        if flow is None and charts and (name is None or name in charts):
            return charts[name or next(iter(charts))]
        is_column = name in self.trials or name in self.flows
        if flow is None and not is_column:
            charts |= self._further_charts()
        if not charts:
            raise InputError("there is nothing to draw; see the trials' status and reason")
        if flow is None and not is_column:
            return _named(charts, name)
        if name and not is_column:
            raise InputError(f"with flow=, name a column of .flows, which {name!r} is not")
        name = name or "goodput_bps"
        whole = self._study()
        study = study_of(self, whole, name, flow, names_in(whole.cells))
        if not study.has(name):
            raise InputError(f"no valid trial has a value of {name!r}, so there is nothing to draw")
        return of_any(study, of_column(name))

    def trial(self, number: int, run: str | None = None) -> "Trial":
        """One trial's series and captures. `run` is needed where there are several."""
        from labctl.report.trial import Trial

        study = self._study()
        names = list(study.runs)
        if run not in study.runs and (run is not None or len(names) > 1):
            raise InputError(f"say which run, with run= one of {', '.join(names)}")
        for cell in study.cells:
            for trial in cell.trials:
                if trial.number == number and trial.run is study.runs[run or names[0]]:
                    return Trial(study, cell, trial)
        raise InputError(f"there is no trial {number}; see the column 'trial' of .trials")

    def _study(self) -> "Study":
        """Made anew each time, because the DataFrames may have been changed."""
        from labctl.results.study import Study

        return Study(self)

    def _charts(self) -> "dict[str, Chart]":
        from labctl.report.charts.selection import charts
        from labctl.report.focus import Focus
        from labctl.results.contrasts import Contrasts

        study = self._study()
        return {chart.name: chart for chart in charts(Focus.of(study), Contrasts(study))}

    def _further_charts(self) -> "dict[str, Chart]":
        from labctl.report.contents import further_charts

        return {chart.name: chart for chart in further_charts(self, self._study())}

    def _opening(self) -> "Opening":
        from labctl.report.findings.opening import Opening
        from labctl.report.focus import Focus
        from labctl.results.contrasts import Contrasts
        from labctl.results.expectations import judge

        study = self._study()
        return Opening.of(Focus.of(study), Contrasts(study), judge(study), for_python)

    def _repr_html_(self) -> str:
        from labctl.report import html
        from labctl.report.focus import Focus
        from labctl.report.tables import goodput_sheets

        focus = Focus.of(self._study())
        summary = goodput_sheets.summary(focus.study, focus.named)
        return html.render("results.html", title=self.title, opening=self._opening(), sheet=summary)


def _of_one_flow(measure: str, flow: "WhichFlow") -> "tuple[str, WhichFlow]":
    """`share:0`, as an experiment writes it, means `share` with `flow=0`."""
    match = re.fullmatch(r"(\w+):([0-9]+)", str(measure))
    return (match[1], int(match[2])) if match and flow is None else (measure, flow)


def _named(charts: "dict[str, Chart]", name: str | None) -> "Chart":
    """`outstanding` stands for the first of `outstanding-1`, `outstanding-2` and so on."""
    for own, chart in charts.items():
        if name in (None, own) or (name == "outstanding" and own.startswith("outstanding-")):
            return chart
    raise InputError(
        f"these results have no figure {name!r}; choose {', '.join(charts)}, or a column "
        "of .trials or .flows"
    )
