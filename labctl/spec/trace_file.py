"""A file that says how a link's rate changes: in Mahimahi's format, or as a CSV of time and rate.

Both give what the link can carry in each millisecond, in bytes on the wire.
"""

import csv
import itertools
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from labctl.spec import units
from labctl.spec.data_files import DataFile

CHANCE_BYTES = 1538
"""Mahimahi's packet of 1500 bytes, with its framing."""
_NUMBER_AND_UNIT = re.compile(r"\s*((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)(\D*)")
_AFTER_THE_NAME = re.compile(r"[\s_(\[]+(?:in )?([^\s_(\[\])]+)[\])]?\s*$")
_FORMATS = "write a whole millisecond a line (Mahimahi's format), or rows such as '0.5s,10Mbit'"


class _Column(NamedTuple):
    kind: units.Kind
    example: str
    heading: str


_COLUMNS = (_Column("time", "0.5s", "time_s"), _Column("rate", "10Mbit", "rate_mbit"))


def bytes_by_millisecond(file: DataFile, milliseconds: int) -> NDArray[np.int64]:
    number, first = next(file.lines(), (1, ""))
    if not first:
        raise file.line(number).error(f"the trace is empty; {_FORMATS}")
    if re.search(r"[,;\s]", first):
        return _from_rates(file, milliseconds)
    return _from_chances(file, milliseconds)


def _from_chances(file: DataFile, milliseconds: int) -> NDArray[np.int64]:
    """A line is a chance to send at the end of that millisecond. The last ends the period."""
    times = _chances(file)
    period = int(times[-1])
    steps = (times - 1) % period
    counts = np.bincount(steps[steps < milliseconds], minlength=min(period, milliseconds))
    return np.resize(counts, milliseconds) * CHANCE_BYTES


@lru_cache(maxsize=4)
def _chances(file: DataFile) -> NDArray[np.int64]:
    times = np.fromiter(_rising_milliseconds(file), np.int64)
    if not times[-1]:
        raise file.line(1).error("every time is 0; end the trace with its length in milliseconds")
    return times


def _rising_milliseconds(file: DataFile) -> Iterator[int]:
    before = 0
    for number, line in file.lines():
        written = line.strip('"')
        if not written.isdecimal() or len(written) > 15:
            raise file.line(number).error(f"{line[:40]!r} is not understood; {_FORMATS}")
        if (time := int(written)) < before:
            raise file.line(number).error(f"{time} comes after {before}; put the times in order")
        yield (before := time)


def _from_rates(file: DataFile, milliseconds: int) -> NDArray[np.int64]:
    """A rate holds until the next row, and the last one to the end."""
    times_s, rates_bps = _rates(file)
    edges_s = np.append(times_s, times_s[-1] + milliseconds / 1000)
    carried = np.append(0, np.cumsum(np.diff(edges_s) * rates_bps / 8))
    by_then = np.interp(np.arange(milliseconds + 1) / 1000, edges_s, carried)
    return np.asarray(np.diff(np.round(np.minimum(by_then, 2.0**62))), np.int64)


@lru_cache(maxsize=4)
def _rates(file: DataFile) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    rows = _rows(file)
    number, first = next(rows)
    has_headings = not _NUMBER_AND_UNIT.match(first[0]) and first[0][:1] != "-"
    headed = [_unit_in(heading) if has_headings else "" for heading in first]
    is_found = bool(places := _places(headed))
    time_at, rate_at = places or (0, 1)
    headed += ["", ""]
    times_s: list[float] = []
    rates_bps: list[float] = []
    for number, cells in rows if has_headings else itertools.chain([(number, first)], rows):  # noqa: B020
        try:
            if not max(time_at, rate_at) < len(cells) <= (len(first) if is_found else 2):
                raise ValueError(
                    f"expected a time and a rate, not {','.join(cells)[:40]!r}; {_FORMATS}"
                )
            time_s = _value(cells[time_at], headed[time_at], _COLUMNS[0])
            rates_bps.append(_value(cells[rate_at], headed[rate_at], _COLUMNS[1]))
        except ValueError as error:
            raise file.line(number).error(str(error)) from None
        if not times_s and time_s:
            raise file.line(number).error("nothing gives the rate before this; begin at time 0")
        if times_s and time_s <= times_s[-1]:
            raise file.line(number).error("this time is not after the last; put the rows in order")
        times_s.append(time_s)
    if not times_s:
        raise file.line(number).error(f"the trace has only headings; {_FORMATS}")
    return np.array(times_s), np.array(rates_bps)


def _rows(file: DataFile) -> Iterator[tuple[int, list[str]]]:
    _, first = next(file.lines())
    separator = next((each for each in ";\t," if each in first), " ")
    for number, line in file.lines():
        if '"' in line:
            cells = next(csv.reader([line[:1000]], delimiter=separator, skipinitialspace=True))
        else:
            cells = line.split(separator.strip(" ") or None)
        # Where semicolons part the cells, commas are decimal points.
        yield number, [cell.replace(",", ".") for cell in cells] if separator == ";" else cells


def _places(headed: list[str]) -> tuple[int, int] | None:
    """Of the time and the rate, if the headings' units tell them from all other columns."""
    times, rates = ([n for n, u in enumerate(headed) if _worth(u, c.kind)] for c in _COLUMNS)
    return (times[0], rates[0]) if len(times) == len(rates) == 1 else None


def _unit_in(heading: str) -> str:
    """As in time_s, 'rate (Mbit/s)' or a bare 'ms'."""
    found = _AFTER_THE_NAME.search(f" {heading}")
    return found[1] if found else ""


def _value(cell: str, headed: str, column: _Column) -> float:
    found = _NUMBER_AND_UNIT.fullmatch(cell)
    if not found:
        raise ValueError(
            f"{cell.strip()[:40]!r} is not a {column.kind}; write one such as {column.example}"
        )
    number, unit = float(found[1]), found[2].strip()
    worth = _worth(unit or headed, column.kind)
    if worth is None and (number or unit):
        raise ValueError(
            f"{cell.strip()[:40]!r} has no unit of {column.kind}; write it as in "
            f"{column.example}, or head the column as in {column.heading}"
        )
    return number * (worth or 0)


@cache
def _worth(unit: str, kind: units.Kind) -> float | None:
    found = units.quantity(f"1{unit}")
    return float(found.value) if found and found.kind == kind else None
