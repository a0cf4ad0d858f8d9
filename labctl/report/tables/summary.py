"""The summary table, in the shape of the Sandia reports: GBytes, then Mbit/s, by delay."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from rich import box
from rich.table import Table
from rich.text import Text

from labctl.display.sheet import Sheet
from labctl.display.text import decimals_for
from labctl.measure.trial_result import TrialResult, by_cell
from labctl.report.wording import count
from labctl.results.stopping import shortfall
from labctl.spec.testbeds import testbed_kind
from labctl.store.run_folder import RunRecord

_MOST_REASONS = 5

Key = tuple[str, ...]


def heading(record: RunRecord, results: Sequence[TrialResult]) -> list[str]:
    kind = testbed_kind(record.testbed)
    kernels = sorted({str(result.row["kernel"]) for result in results} - {""})
    origin = f"Kernel: {', '.join(kernels) or 'unknown'}; seed {record.seed}"
    return [
        record.title,
        f"Testbed: {record.testbed}{f' ({kind.in_brief})' if kind.in_brief else ''}",
        *([origin] if kind.records_set_up else []),
    ]


def table(record: RunRecord, results: Sequence[TrialResult]) -> Table:
    cells: dict[tuple[Key, Key], list[TrialResult]] = defaultdict(list)
    for result in results:
        cells[_key(result, record.rows), _key(result, record.columns)].append(result)
    rows = _in_order({row for row, _ in cells}, record.rows, record)
    columns = _in_order({column for _, column in cells}, record.columns, record)

    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for axis in record.rows:
        drawn.add_column(Text(axis), no_wrap=True)
    for unit in ("GBytes", "Mbit/s"):
        for column in columns:
            drawn.add_column(Text("\n".join([unit, *column])), justify="right", no_wrap=True)
    for index, row in enumerate(rows):
        if len(row) > 1 and index and row[0] != rows[index - 1][0]:
            drawn.add_row()
        means = [_means(cells[row, column]) for column in columns]
        texts = [*row, *(volume for volume, _ in means), *(rate for _, rate in means)]
        drawn.add_row(*map(Text, texts))
    return drawn


def table_of(sheet: Sheet) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    before = ""
    for name, is_numeric in zip(sheet.header, sheet.numeric, strict=True):
        measure, *labels = name.split(", ") if is_numeric else [name]
        lines = Text("\n".join(["" if measure == before else measure, *labels]))
        before = measure
        drawn.add_column(lines, justify="right" if is_numeric else "left", no_wrap=True)
    for row in sheet.rows:
        drawn.add_row(*(Text(str(entry)) for entry in row))
    return drawn


def notes(record: RunRecord, results: Sequence[TrialResult], sheet: Sheet | None) -> list[str]:
    """`sheet` is what was shown in place of the table of goodput."""
    valid = [len(own) for own in by_cell(r for r in results if r.status == "ok").values()]
    counts = " to ".join(map(str, sorted({min(valid), max(valid)}))) if valid else 0
    across = f", with a column for each {' and '.join(record.columns)}" if record.columns else ""
    what = testbed_kind(record.testbed).rate
    lines = [f"Mean {what}{across}. Valid trials per cell: {counts}."]
    if max(valid, default=0) > 1:
        lines[0] += " The report has the intervals."
    if sheet:
        lines = [f"{sheet.note} Valid trials per cell: {counts}."]
    if lack := shortfall(record, results):
        lines.append(f"Unfinished: {lack}.")
    if left_out := sum(result.status != "ok" for result in results):
        lines.append(f"* {left_out} of {len(results)} trials are left out of the means.")
    reasons = Counter(f"{result.status}: {result.reason}" for result in results if result.reason)
    lines += [f"  {count(n, 'trial')} {reason}" for reason, n in reasons.most_common(_MOST_REASONS)]
    if len(reasons) > _MOST_REASONS:
        lines.append("  trials.csv has the other reasons.")
    remarks = Counter(str(result.row["notes"]) for result in results if result.row["notes"])
    lines += [
        f"  {count(n, 'trial')}: {remark}" for remark, n in remarks.most_common(_MOST_REASONS)
    ]
    return lines


def _key(result: TrialResult, axes: list[str]) -> Key:
    return tuple(result.labels[axis] for axis in axes)


def _in_order(keys: set[Key], axes: list[str], record: RunRecord) -> list[Key]:
    places = [{label: place for place, label in enumerate(record.axes[axis])} for axis in axes]
    return sorted(keys, key=lambda key: [at[label] for at, label in zip(places, key, strict=True)])


def _means(results: list[TrialResult]) -> tuple[str, str]:
    valid = [result for result in results if result.status == "ok"]
    mark = "*" if len(valid) < len(results) else ""
    if not valid:
        return f"-{mark}", f"-{mark}"
    gbytes = fmean(result.received_bytes or 0 for result in valid) / 2**30
    mbits = fmean(result.goodput_bps or 0 for result in valid) / 1e6
    return f"{_figure(gbytes, 3)}{mark}", f"{_figure(mbits, 1)}{mark}"


def _figure(value: float, decimals: int) -> str:
    return f"{value:.{decimals_for(value, decimals)}f}"
