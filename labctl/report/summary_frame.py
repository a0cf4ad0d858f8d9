"""What `Results.summary` returns: a DataFrame in base units, which shows itself in usual ones."""

import textwrap

import pandas as pd
from tabulate import tabulate

from labctl.display.python_words import for_python
from labctl.display.sheet import Amount, Entry, Sheet
from labctl.display.text import one_line
from labctl.report import html
from labctl.report.findings import drift
from labctl.report.tables.goodput_sheets import MEANS, marked_mean
from labctl.results.measures import Measure, of_column
from labctl.results.study import Study
from labctl.results.summary import summarise

_MOST_ROWS, _LINE = 60, 79
_BASE_UNITS = {"Mbit/s": "bit/s", "ms": "seconds", "GBytes": "bytes", "%": "fractions"}


class SummaryFrame(pd.DataFrame):
    """Whatever is made from it is a plain DataFrame, and once changed it is shown as one."""

    _metadata = ["_sheet", "_as_made"]
    _sheet: Sheet | None = None
    _as_made: pd.DataFrame | None = None

    def _shown(self) -> Sheet | None:
        return self._sheet if self._as_made is not None and self._as_made.equals(self) else None

    def __repr__(self) -> str:
        if not (sheet := self._shown()):
            return super().__repr__()
        rows = [[one_line(str(entry)) for entry in row] for row in sheet.rows[:_MOST_ROWS]]
        sides = ["right" if is_numeric else "left" for is_numeric in sheet.numeric]
        header = [
            textwrap.fill(one_line(name), 14, break_long_words=False) for name in sheet.header
        ]
        table = tabulate(rows, header, colalign=sides if rows else None, disable_numparse=True)
        shown = (
            f"Shown: the first {len(rows)} of {len(self)} rows. " if len(rows) < len(self) else ""
        )
        return f"{one_line(sheet.caption)}\n{table}\n{textwrap.fill(shown + sheet.note, _LINE)}"

    def _repr_html_(self) -> str | None:
        if sheet := self._shown():
            return html.render("results.html", sheet=sheet)
        return pd.DataFrame(self).to_html(notebook=True, max_rows=_MOST_ROWS)


def summary_frame(study: Study, column: str) -> pd.DataFrame:
    table = summarise(study, column)
    name = "drift_remark" if "drift" in study.axes else "drift"
    table[name] = [for_python(drift.remark(cell)) for cell in study.cells]
    frame = SummaryFrame(table)
    frame._sheet, frame._as_made = _sheet(study, of_column(column), table), table.copy()
    return frame


def _sheet(study: Study, measure: Measure, table: pd.DataFrame) -> Sheet:
    axes, rows = study.varying or list(study.axes), []
    has_gains = measure.has_gains and table.gain.notna().any()
    for cell, gain, verdict in zip(study.cells, table.gain, table.verdict, strict=True):
        row: list[Entry] = [cell.labels[axis] for axis in axes]
        row += [Amount(cell.estimate(measure.column).n), marked_mean(cell, measure)]
        if has_gains:
            row += [Amount(100 * gain, 1) if pd.notna(gain) else "", verdict]
        rows.append(row)
    header = [*axes, "n", measure.heading, *(["Change (%)", "Verdict"] if has_gains else [])]
    marks = "".join(entry.mark for row in rows for entry in row if isinstance(entry, Amount))
    columns = ", ".join(table.columns[len(study.axes) :])
    base = f", with means in {_BASE_UNITS[measure.unit]}" if measure.unit in _BASE_UNITS else ""
    notes = [
        MEANS,
        "* Some trials are left out." if "*" in marks else "",
        for_python(drift.note(study, measure.column).strip()),
        measure.how_to_read,
        f"The DataFrame itself has the axes and the columns {columns}{base}.",
    ]
    note = " ".join(filter(None, notes))
    return Sheet("summary", measure.name, study.testbed, header, rows, note)
