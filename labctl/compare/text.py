"""A comparison in words and tables. All is plain text, for its user to escape."""

import math
from collections import defaultdict
from dataclasses import asdict, astuple
from typing import Any

import pandas as pd

from labctl.compare.matching import NO_SPREAD
from labctl.compare.outcome import ComparedRow, ComparedTable, Comparison, Direction, Gap, Side
from labctl.display.plain import aligned
from labctl.display.sheet import Amount, Entry, Sheet

_MOST_LISTED = 8
_SET_UP = "What differed in the set-up"


def sheets(comparison: Comparison, testbed: str) -> list[Sheet]:
    """For a run's report, whose exports need each number in a column of its own."""
    parts = [
        (_caption(table).rstrip("."), *_amounts(table, comparison.reference_kind))
        for table in comparison.tables
        if table.rows
    ]
    if comparison.differences:
        parts.append((_SET_UP, *_differences(comparison)))
    return [
        Sheet(f"published-{number}", title, testbed, header, rows)
        for number, (title, header, rows) in enumerate(parts, 1)
    ]


def notes(comparison: Comparison) -> list[str]:
    rows, lines = comparison.rows, []
    if rows:
        lines.append(
            "Intervals are 95%, across repetitions; verdicts allow for a table's many cells."
        )
    if any(row.verdict == NO_SPREAD for row in rows):
        lines.append(
            "A figure with no spread given is taken as exact, so its interval is too narrow."
        )
    if any(row.run.left_out or row.reference.left_out for row in rows):
        lines.append("* Trials that are invalid, failed or lack this metric are left out.")
    lines += [f"{text[0].upper()}{text[1:]}." for text in comparison.unfinished]
    for table in comparison.tables:
        noted, missing = defaultdict(list), defaultdict(list)
        for row in filter(lambda row: row.note, table.rows):
            noted[row.note].append(row.at)
        for cell in table.missing:
            missing[cell.reason].append(cell.at)
        name = table.name or table.metric.column
        lines += [f"{name}, {_listed(cells)}: {note}" for note, cells in noted.items()]
        lines += [f"Missing from {name} ({why}): {_listed(at)}." for why, at in missing.items()]
    if comparison.extra:
        lines.append(f"Not in the reference: {_listed(comparison.extra)}.")
    return lines + comparison.notes


def as_text(comparison: Comparison) -> list[str]:
    lines = [f"Run: {comparison.run}", f"Against: {comparison.reference}"]
    for table in filter(lambda table: table.rows, comparison.tables):
        frame = _frame(table, comparison.reference_kind)
        lines += ["", _caption(table), *aligned(frame, left=len(_axes(table)))]
    if comparison.differences:
        header, rows = _differences(comparison)
        texts = pd.DataFrame([list(map(str, row)) for row in rows], columns=header)
        lines += ["", _SET_UP, *aligned(texts, left=3)]
    elif comparison.rows:
        lines += ["", "Nothing that is recorded of the set-up differed."]
    return [*lines, "", *notes(comparison)]


def gate(comparison: Comparison, threshold: float, direction: Direction) -> list[str]:
    limit = f"{threshold * 100:g}%" + ("" if direction == "both" else f" {direction}")
    if not (failures := comparison.failures(threshold, direction)):
        return [f"Passed: no cell of {len(comparison.rows)} differs by more than {limit}."]
    return [f"Failed at {limit}: {'; '.join(failures)}."] + [
        f"  {table.name or table.metric.column}, {_where(row.at)}: "
        f"{_difference(row.difference.value, table)} ({row.verdict})"
        for table in comparison.tables
        for row in table.rows
        if row.is_beyond(threshold, direction)
    ]


def as_data(comparison: Comparison) -> dict[str, Any]:
    data = asdict(comparison)
    for entry, table in zip(data["tables"], comparison.tables, strict=True):
        del entry["unit"]  # of the printed table; these numbers are in base units
        entry["mean_absolute_difference"] = table.mean_absolute_difference
    return data


def _where(at: dict[str, str]) -> str:
    return " ".join(f"{axis}={label}" for axis, label in at.items()) or "the only cell"


def _listed(cells: list[dict[str, str]]) -> str:
    more = len(cells) - _MOST_LISTED
    return "; ".join(map(_where, cells[:_MOST_LISTED])) + (f"; and {more} more" if more > 0 else "")


def _caption(table: ComparedTable) -> str:
    metric = table.metric
    what = f"gain in {metric.column}" if metric.is_gain else metric.column
    if metric.flow is not None:
        what += f" of flow {metric.flow}"
    what += metric.caution
    if table.unit:
        what += f", in {table.unit}"
    mean = _difference(table.mean_absolute_difference, table).lstrip("+")
    sentences = [f"{table.name}: {what}" if table.name else what]
    if table.measured:
        sentences.append(f"Published: {table.measured.rstrip('.')}")
    return ". ".join([*sentences, f"Mean absolute difference: {mean}."])


def _differences(comparison: Comparison) -> tuple[list[str], list[list[Entry]]]:
    return ["Set-up", "Run", comparison.reference_kind, "Cells"], [
        [each.key, each.run, each.reference, Amount(each.cells)] for each in comparison.differences
    ]


def _axes(table: ComparedTable) -> list[str]:
    return list(dict.fromkeys(axis for row in table.rows for axis in row.at))


def _decimals(table: ComparedTable) -> int:
    means = (side.mean.value for row in table.rows for side in (row.run, row.reference))
    largest = max(map(abs, means)) / table.scale
    decimals = max(3 - math.floor(math.log10(max(largest, 0.001))), 0) if table.unit else 3
    return 1 if table.unit == "%" or 100 <= largest < 10_000 else decimals


def _amounts(table: ComparedTable, theirs: str) -> tuple[list[str], list[list[Entry]]]:
    axes, scale, decimals = _axes(table), table.scale, _decimals(table)
    has_ranges = any(row.reference.between for row in table.rows)
    factor, places, gap_unit = _gap_scale(table)

    def entries(row: ComparedRow) -> list[Entry]:
        sides, gap = (row.run, row.reference), row.difference
        ends = (row.reference.between or [math.nan] * 2) if has_ranges else []
        return [
            *(row.at.get(axis, "") for axis in axes),
            *(_amount(side, scale, decimals) for side in sides),
            *(Amount(end / scale, decimals) for end in ends),
            *(Amount(side.n or math.nan, mark="*" if side.left_out else "") for side in sides),
            *(Amount(value * factor, places) for value in (gap.value, gap.low, gap.high)),
            row.verdict,
        ]

    header = [*axes, "Run", theirs]
    if has_ranges:
        header += [f"{theirs} from", f"{theirs} to"]
    header += ["n", f"{theirs} n", f"Difference ({gap_unit.strip()})" if gap_unit else "Difference"]
    return [*header, "95% from", "95% to", "Verdict"], list(map(entries, table.rows))


def _frame(table: ComparedTable, theirs: str) -> pd.DataFrame:
    axes, scale, decimals = _axes(table), table.scale, _decimals(table)

    def texts(row: ComparedRow) -> list[str]:
        return [
            *(row.at.get(axis, "") for axis in axes),
            *(_mean(side, scale, decimals) for side in (row.run, row.reference)),
            " / ".join(_count(side) for side in (row.run, row.reference)),
            _difference(row.difference.value, table),
            _ends(row.difference, table),
            row.verdict,
        ]

    columns = [*axes, "Run", theirs, "n", "Difference", "Interval", "Verdict"]
    return pd.DataFrame(map(texts, table.rows), columns=columns)


def _mean(side: Side, scale: float, decimals: int) -> str:
    if side.between:
        return " to ".join(f"{end / scale:.{decimals}f}" for end in side.between)
    return str(_amount(side, scale, decimals))


def _amount(side: Side, scale: float, decimals: int) -> Amount:
    value, low, high = (each / scale for each in astuple(side.mean))
    return Amount(value, decimals, max(high - value, value - low), bounds=(low, high))


def _count(side: Side) -> str:
    return f"{side.n or '-'}{'*' if side.left_out else ''}"


def _ends(interval: Gap, table: ComparedTable) -> str:
    if math.isnan(interval.low):
        return "-"
    return f"{_difference(interval.low, table)} to {_difference(interval.high, table)}"


def _difference(value: float, table: ComparedTable) -> str:
    factor, decimals, unit = _gap_scale(table)
    return f"{value * factor:+.{decimals}f}{unit}"


def _gap_scale(table: ComparedTable) -> tuple[int, int, str]:
    """A difference's factor, decimals and unit."""
    if not table.metric.is_ratio:
        return 100, 1, "%"
    return (100, 1, " points") if table.unit == "%" else (1, 3, "")
