"""`--window` and `--until`: when trials may run, in the controller's local time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from labctl.errors import InputError
from labctl.spec import units

_DAY, _WEEK = 24 * 60, 7 * 24 * 60
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_TIME = r"(?:[01]?[0-9]|2[0-3]):[0-5][0-9]"
_DAYS = r"[a-z]+(?:-[a-z]+)?"
_SPAN = re.compile(rf"(?:({_DAYS}(?:,\s*{_DAYS})*)\s*)?(?:({_TIME})\s*-\s*({_TIME}|24:00))?[,;\s]*")


@dataclass(frozen=True)
class Schedule:
    open_minutes: frozenset[int] | None = None
    """Of the week, from Monday 00:00; None is always."""
    until: datetime | None = None

    @classmethod
    def parse(cls, windows: Iterable[str], until: str | None, now: datetime) -> "Schedule":
        minutes = frozenset(minute for window in windows for minute in _minutes(window))
        return cls(minutes or None, None if until is None else _deadline(until, now))

    def next_start(self, now: datetime, seconds: float) -> datetime | None:
        """The earliest time at which that much work fits; None if there is none."""
        start, length = now, timedelta(seconds=seconds)
        for _ in range(_WEEK + 1):
            if self.until and start + length > self.until:
                break
            first = start.weekday() * _DAY + start.hour * 60 + start.minute
            needed = range(first, first + int(start.second + seconds) // 60 + 1)
            if self.open_minutes is None or all(m % _WEEK in self.open_minutes for m in needed):
                return start
            start = start.replace(second=0, microsecond=0) + timedelta(minutes=1)
        return None


def _minutes(window: str) -> Iterable[int]:
    text = window.lower().replace("\u2013", "-").strip()
    text = re.sub("weekdays?", "mon-fri", re.sub("weekends?", "sat-sun", text))
    while True:
        span = _SPAN.match(text)
        days = _days(span[1] or "mon-sun") if span and (span[1] or span[2]) else None
        if not span or not days:
            raise InputError(
                f"--window: {window!r} is not understood; write '20:00-06:00', "
                "'Mon-Fri 20:00-06:00' or 'Sat,Sun'"
            )
        begin, end = _minute(span[2] or "0:00"), _minute(span[3] or "24:00")
        for day in days:
            last_day = day + 1 if end <= begin else day  # it runs past midnight
            first, last = day * _DAY + begin, last_day * _DAY + end
            yield from (minute % _WEEK for minute in range(first, last))
        if not (text := text[span.end() :]):
            return


def _days(text: str) -> list[int] | None:
    days = []
    for part in text.split(","):
        names = part.strip().split("-")
        ends = [i for n in names for i, day in enumerate(_DAY_NAMES) if day.startswith(n)]
        if len(ends) != len(names):
            return None
        days += [(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)]
    return days


def _minute(time: str) -> int:
    hours, minutes = time.split(":")
    return int(hours) * 60 + int(minutes)


def _deadline(text: str, now: datetime) -> datetime:
    if re.fullmatch(_TIME, text):
        today = now.replace(hour=0, minute=0, second=0) + timedelta(minutes=_minute(text))
        return today if today > now else today + timedelta(days=1)
    try:
        length = units.quantity(text)
        if length and length.kind == "time":
            deadline = now + timedelta(seconds=float(length.value))
        else:
            deadline = datetime.fromisoformat(text).astimezone().replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise InputError(
            f"--until: {text!r} is not understood; write 07:00, '2030-01-31 07:00' or 8h"
        ) from None
    if deadline <= now:
        raise InputError(f"--until: {deadline:%Y-%m-%d %H:%M} has passed; give a later time")
    return deadline
