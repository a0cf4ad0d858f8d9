"""Read a CSV log of transfers."""

import csv
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timezone, tzinfo
from pathlib import Path
from typing import NamedTuple, TextIO

import pandas as pd

from labctl.errors import InputError
from labctl.workload.amounts import LONGEST_S, AmbiguousError, amount, decimal_marks, scale_of
from labctl.workload.columns import Column, Header, read_header
from labctl.workload.times import date_orders, moment

MAX_BYTES = 256 * 10**6
MAX_TRANSFERS = 2_000_000
MAX_DAYS = 3660
_HEADER_WITHIN_LINES = 50
_LONGEST_HEADER = 10_000
_LONGEST_VALUE = 60
_DAY_S = 86400


@dataclass(frozen=True)
class Dialect:
    """What the user says about a log that cannot be told from it."""

    columns: Mapping[str, str] = field(default_factory=dict)
    decimal_mark: str | None = None
    date_order: str | None = None
    time_is_end: bool | None = None
    zone: tzinfo | None = None
    skip_bad_rows: bool = False


@dataclass(frozen=True, eq=False)
class TransferLog:
    path: Path
    transfers: pd.DataFrame
    """`start` by the clock of `zone`, `bytes` and `duration_s`."""
    zone: str
    skipped: list[str]
    """Why each row was left out."""


class _TransferRow(NamedTuple):
    line: int
    time: str
    size: str
    duration: str
    fault: str
    end: str = ""


def read_log(path: Path, dialect: Dialect) -> TransferLog:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: past the limit of {MAX_BYTES // 10**6} MB; split it")
        # Only digits and dates are used, so a file name in another encoding does no harm.
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            header, delimiter, line, names = _find_header(path, file, dialect)
            rows = list(_rows(path, file, header, delimiter, line, names))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None

    marks = decimal_marks(text for row in rows for text in (row.size, row.duration))
    mark = dialect.decimal_mark or _only(marks or ({"."} if delimiter == "," else set()))
    times = (text for row in rows for text in (row.time, row.end) if text)
    order = dialect.date_order or _only(date_orders(times))
    columns = header.columns
    if "end" in columns and dialect.time_is_end:
        raise InputError(f"{path}: it has both a start and an end; drop --time-is")
    read, skipped = [], []
    for row in rows:
        try:
            if row.fault:
                raise ValueError(row.fault)
            size = amount(row.size, "size", columns["bytes"].unit, mark)
            time = _moment(row.time, order, columns["time"])
            if "end" in columns:
                duration = _duration(time, row, order, columns["end"])
            else:
                duration = amount(row.duration, "time", columns["duration"].unit, mark)
            read.append((row.line, time, round(size), duration))
        except AmbiguousError as error:  # leaving a good row out would bend the result
            raise InputError(f"{path}:{row.line}: {error}") from None
        except ValueError as error:
            if not dialect.skip_bad_rows:
                raise InputError(f"{path}:{row.line}: {error} (or add --skip-bad-rows)") from None
            skipped.append(f"line {row.line}: {error}")
    if not read:
        raise InputError(f"{path} holds no transfers{f'; {skipped[0]}' if skipped else ''}")

    lines, moments, sizes, durations = map(list, zip(*read, strict=True))
    starts, zone = _on_one_clock(path, lines, moments, dialect.zone)
    time_is_end = header.time_is_end if dialect.time_is_end is None else dialect.time_is_end
    if time_is_end and "duration" in columns:
        starts -= pd.to_timedelta(durations, unit="s")
    transfers = pd.DataFrame({"start": starts, "bytes": sizes, "duration_s": durations})
    return TransferLog(path, transfers.astype({"bytes": float}), zone, skipped)


def _moment(text: str, order: str | None, column: Column) -> datetime:
    found = moment(text, order)
    in_utc = column.unit.upper() in ("UTC", "GMT") and not found.tzinfo
    return found.replace(tzinfo=timezone.utc) if in_utc else found


def _duration(start: datetime, row: _TransferRow, order: str | None, column: Column) -> float:
    if _is_time_of_day(row.end):  # on the start's day, or the next if midnight came between
        end = _moment(f"{start:%Y-%m-%d} {row.end}", None, column)
        end = end.replace(tzinfo=end.tzinfo or start.tzinfo)
    else:
        end = _moment(row.end, order, column)
    if bool(start.tzinfo) != bool(end.tzinfo):
        raise ValueError(f"only one of {row.time!r} and {row.end!r} has an offset; give both one")
    seconds = (end - start).total_seconds()
    if _is_time_of_day(row.end) and seconds < -_DAY_S / 2:
        seconds += _DAY_S
    if seconds < 0:
        raise ValueError(f"it ends at {row.end!r}, before its start at {row.time!r}; correct it")
    if seconds > LONGEST_S:
        raise ValueError(f"it ends at {row.end!r}, past the limit of a year after its start")
    return seconds


def _is_time_of_day(text: str) -> bool:
    return ":" in text[:3]


def _only(proven: set[str]) -> str | None:
    return next(iter(proven)) if len(proven) == 1 else None


def _find_header(path: Path, file: TextIO, dialect: Dialect) -> tuple[Header, str, int, list[str]]:
    for line, delimiter, cells in _possible_headers(file):
        try:
            if header := read_header(cells, dialect.columns):
                scale_of(header.columns["bytes"].unit, "size")
                if "duration" in header.columns:
                    scale_of(header.columns["duration"].unit, "time")
                return header, delimiter, line, [cell.strip() for cell in cells]
        except ValueError as error:
            raise InputError(f"{path}:{line}: {error}") from None
    time, size = (dialect.columns.get(role, role) for role in ("time", "bytes"))
    chosen = dialect.columns.get("duration") or dialect.columns.get("end")
    length = repr(chosen) if chosen else "'duration' or 'end'"
    raise InputError(
        f"{path}: no header row has the columns {time!r}, {size!r} and {length}; name yours with "
        "--time-column, --bytes-column and --duration-column or --end-column, and save the log as "
        "CSV in UTF-8"
    )


def _possible_headers(file: TextIO) -> Iterator[tuple[int, str, list[str]]]:
    for line in range(1, _HEADER_WITHIN_LINES + 1):
        text = file.readline(_LONGEST_HEADER)
        if "\0" in text:
            return
        for delimiter in ",;\t|":
            yield (
                line,
                delimiter,
                next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)),
            )


def _rows(
    path: Path, file: TextIO, header: Header, delimiter: str, header_line: int, names: list[str]
) -> Iterator[_TransferRow]:
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    at = {role: column.index for role, column in header.columns.items()}
    last, count, line = max(at.values()), itertools.count(1), header_line
    try:
        for cells in reader:
            line, cells = header_line + reader.line_num, [cell.strip() for cell in cells]
            if not any(cells) or cells == names or (cells[0][:1] == "#" and len(cells) <= last):
                continue
            if next(count) > MAX_TRANSFERS:
                raise InputError(f"{path}: past the limit of {MAX_TRANSFERS:,} transfers; split it")
            if len(cells) <= last or any(cells[len(names) :]):
                fault = f"the header has {len(names)} columns and this row {len(cells)}; correct it"
                yield _TransferRow(line, "", "", "", fault)
                continue
            values = {role: cells[index] for role, index in at.items()}
            for role, day in (("time", "date"), ("end", "end date")):
                if day in values and _is_time_of_day(values[role]):
                    values[role] = f"{values[day]} {values[role]}"
                else:
                    values.pop(day, None)
            empty = next((header.columns[role].heading for role in values if not values[role]), "")
            long = max(len(cells[index]) for index in at.values()) > _LONGEST_VALUE
            fault = (
                "a value is too long; correct it"
                if long
                else empty and f"{empty!r} is empty; fill it in"
            )
            if fault:
                yield _TransferRow(line, "", "", "", fault)
            else:
                duration, end = values.get("duration", ""), values.get("end", "")
                yield _TransferRow(line, values["time"], values["bytes"], duration, "", end)
    except csv.Error as error:
        raise InputError(f"{path}:{line + 1}: not valid CSV: {error}; check its quotes") from None


def _on_one_clock(
    path: Path, lines: list[int], moments: list[datetime], zone: tzinfo | None
) -> tuple[pd.DatetimeIndex, str]:
    offsets = {each.utcoffset(): line for line, each in zip(lines, moments, strict=True)}
    if None in offsets and len(offsets) > 1:
        raise InputError(f"{path}:{offsets[None]}: this time lacks the offset that others have")
    if None in offsets and zone:
        raise InputError(f"{path}: its times have no offset to convert from; drop --timezone")
    name = "as logged"
    if None not in offsets:
        zone = zone or (moments[0].tzinfo if len(offsets) == 1 else timezone.utc)
        moments, name = [each.astimezone(zone).replace(tzinfo=None) for each in moments], str(zone)
    starts = pd.DatetimeIndex(moments).as_unit("ns")
    if (starts == starts.normalize()).all() and len(starts) > 1:
        raise InputError(f"{path}: its dates have no time of day; name that with --time-column")
    if (starts.max() - starts.min()).days > MAX_DAYS:
        raise InputError(
            f"{path}: lines {lines[starts.argmin()]} and {lines[starts.argmax()]} are more than "
            f"the limit of {MAX_DAYS:,} days apart; correct their dates, or split the log"
        )
    return starts, name
