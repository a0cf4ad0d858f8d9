"""`labctl.load`: results that summarise, draw and display themselves."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from labctl.errors import InputError
from labctl.results import runs as tables
from labctl.results.runs import Folder

# SciPy, matplotlib and Jinja are imported where they are used: loading needs none of them.
if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from labctl.report.charts.canvas import Chart
    from labctl.report.trial import Trial
    from labctl.results.study import Study


class Results(tables.Results):
    """`trials`, `flows` and `intervals` are DataFrames; docs/review.md describes the rest."""

    def summary(self, measure: str = "goodput_bps") -> pd.DataFrame:
        """One row a cell: n, mean, deviation and 95% interval, the gain, and any drift."""
        from labctl.report.findings import drift
        from labctl.results.summary import summarise

        study = self._study()
        table = summarise(self, study, measure)
        name = "drift_remark" if "drift" in study.axes else "drift"
        table[name] = [drift.remark(cell) for cell in study.cells]
        return table

    def findings(self) -> list[str]:
        """The sentences that open the report."""
        from labctl.report.findings import drift, validity
        from labctl.report.findings import headlines as findings
        from labctl.results.contrasts import Contrasts

        study = self._study()
        found = findings.findings(study, Contrasts(study))
        return [*validity.warnings(study), *drift.warnings(study), *found, *validity.limits(study)]

    def figures(self) -> "dict[str, Figure]":
        """The report's figures by name, but for those of captures."""
        return {name: chart.figure() for name, chart in self._charts().items()}

    def plot(self, name: str | None = None) -> "Figure":
        """One of `figures`; by default the first."""
        if not (charts := self._charts()):
            raise InputError("there is nothing to draw; see the trials' status and reason")
        if name is not None and name not in charts:
            raise InputError(f"these results have no figure {name!r}; choose {', '.join(charts)}")
        return charts[name or next(iter(charts))].figure()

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
        from labctl.results.contrasts import Contrasts

        study = self._study()
        return {chart.name: chart for chart in charts(study, Contrasts(study))}

    def _repr_html_(self) -> str:
        from labctl.report import html
        from labctl.report.tables import goodput_sheets

        summary = goodput_sheets.summary(self._study())
        return html.render("results.html", title=self.title, lines=self.findings(), summary=summary)


def load(path: Folder | Iterable[Folder], *others: Folder) -> Results:
    """Analyse the raw files of one run or several, finished or not. Nothing is written."""
    return Results.of(tables.read_runs(path, *others))
