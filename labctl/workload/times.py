"""A log's dates and times, read one way throughout or not at all."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timezone

import pandas as pd

from labctl.workload.amounts import AmbiguousError

_PLAIN = re.compile(r"[0-9-]{10}[ T][0-9:]{8}")  # nearly every time, and quick to read
_EPOCH = re.compile(r"([0-9]{9,10})(?:[.,]([0-9]+))?|([0-9]{10})((?:[0-9]{3}){1,3})")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})\b,?(.*)")
_YEAR_FIRST = re.compile(r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}.*|[0-9]{8}T[0-9]{6}.*")
_MONTH_NAME = re.compile(
    r"(?=.*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"
    r"(?=.*(?:\b[0-9]{4}\b|-[0-9]{2} ))(?=.*(?<![0-9:])[0-9]{1,2}(?![0-9:])).*",
    re.IGNORECASE,
)
_YEARS = range(1970, 2200)


def date_orders(texts: Iterable[str]) -> set[str]:
    """The orders that some text proves: 13/01/2024 and 01.02.2024 do; 01/02/2024 does not,
    nor does 24/08/13, which may start with its year."""
    proven = set()
    for match in filter(None, map(_YEAR_LAST.fullmatch, texts)):
        if int(match[3]) > 12:
            proven.add("mdy")
        elif len(match[4]) == 4 and (int(match[1]) > 12 or match[2] == "."):
            proven.add("dmy")
    return proven


def moment(text: str, order: str | None) -> datetime:
    if _PLAIN.fullmatch(text):
        with suppress(ValueError):
            return _plausible(text, datetime.fromisoformat(text))
    if epoch := _EPOCH.fullmatch(text):
        seconds = float(f"{epoch[1] or epoch[3]}.{epoch[2] or epoch[4] or 0}")
        return _plausible(text, datetime.fromtimestamp(seconds, timezone.utc))
    plain = " ".join(text.split())
    if match := _YEAR_LAST.fullmatch(plain):
        first, _, second, year, rest = match.groups()
        if order is None and (int(first) != int(second) or len(year) == 2):
            raise AmbiguousError(f"{text!r} is ambiguous; add --dates with dmy, mdy or ymd")
        day, month = (second, first) if order == "mdy" else (first, second)
        if order == "ymd":
            year, day = day.zfill(2), year
        century = "" if len(year) == 4 else "19" if int(year) >= 70 else "20"
        plain = f"{century}{year}-{month:0>2}-{day:0>2}{rest}"
        if int(month) > 12 or len(day) > 2:  # pandas would swap it with the day
            plain = ""
    # pandas takes a missing year or day from today's date, and reads GMT+2 as POSIX does, westward.
    plain = re.sub(r"^([0-9]{8})(?=[0-9]{6})", r"\1T", plain)
    plain = re.sub(r"(?:GMT|UTC)(?=[-+])", "", plain)
    try:
        if _YEAR_FIRST.fullmatch(plain) or _MONTH_NAME.fullmatch(plain):
            return _plausible(text, pd.Timestamp(plain).to_pydatetime(warn=False))
    except (ValueError, OverflowError):
        pass
    raise ValueError(
        f"{text!r} is not understood; write it as 2004-08-31 14:05:00, with or without an "
        "offset such as -06:00, or as seconds since 1970"
    )


def _plausible(text: str, found: datetime) -> datetime:
    if found.year not in _YEARS:
        raise ValueError(f"{text!r} is in the year {found.year}; correct it")
    return found
