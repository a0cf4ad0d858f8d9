"""Find a transfer log's header, and what its columns mean."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

ROLES = ("time", "bytes", "duration")
_FILLER = "(?:time|stamp|date|ts|t|at|on|epoch|transfer|xfer|job|request)*"
_STARTS, _ENDS = "start|started|begin|began", "end|ended|finish|finished|stop|stopped|done"
_START = f"{_FILLER}(?:{_STARTS}){_FILLER}"
_END = f"{_FILLER}(?:{_ENDS}|complete|completed|completion){_FILLER}"
_ANY_TIME = "time|timestamp|datetime|when"
_DAY = f"(?:{_STARTS}|{_ENDS})?date"
_NOT_A_DAY = f"(?!{_DAY}$)"
# The first pattern that any heading fits gives the role's candidates.
_NAMES = {
    "time": (
        f"start|starttime|started|begin|{_ANY_TIME}",
        *(_NOT_A_DAY + _START, _NOT_A_DAY + _END, "date", _START, _END),
    ),
    "start": (_NOT_A_DAY + _START, _ANY_TIME, _START, "from"),
    "end": (_NOT_A_DAY + _END, _END, "to|until"),
    "bytes": ("bytes|nbytes|size|filesize|bytestransferred|transferred",),
    "duration": ("duration|seconds|secs|elapsed|elapsedtime|transfertime",),
}
_BRACKETED = re.compile(r"(.*?)\s*[(\[](.*)[)\]]")
_SUFFIXED = re.compile(
    r"(.*?)(?:[ _-]in)?[ _-]([kmgt]i?b|b|bytes|[mun]?s|m?secs?|seconds|min|minutes|h|hours|utc)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Column:
    index: int
    heading: str
    name: str
    """Letters and digits only, in lower case, without the unit."""
    unit: str


@dataclass(frozen=True)
class Header:
    columns: dict[str, Column]
    """By role, with `duration` or else `end`. `date` and `end date` are there if the days have
    columns of their own."""

    @property
    def time_is_end(self) -> bool:
        return bool(re.fullmatch(_END, self.columns["time"].name))


def read_header(cells: list[str], chosen: Mapping[str, str]) -> Header | None:
    """None unless the row names every role. ValueError if it names one twice."""
    columns = [_column(index, cell) for index, cell in enumerate(cells)]
    found = {role: _candidates(role, columns, chosen.get(role)) for role in ROLES}
    if "end" in chosen or not (found["duration"] or "duration" in chosen):
        del found["duration"]
        found["end"] = _candidates("end", columns, chosen.get("end"))
        others = [column for column in columns if column not in found["end"]]
        found["time"] = _candidates("start", others, chosen.get("time"))
    if not all(found.values()):
        return None
    for role, day in (("time", "date"), ("end", "end date")):
        if role in found and (dates := _dates(found[role][0], role, columns)):
            found[day] = dates
    for role, candidates in found.items():
        if len(candidates) > 1:
            names = " and ".join(repr(column.heading) for column in candidates)
            remedy = f"pick one with --{role}-column" if role in _NAMES else "rename one"
            raise ValueError(f"{names} could each be the {role}; {remedy}")
    return Header({role: candidates[0] for role, candidates in found.items()})


def _candidates(role: str, columns: list[Column], chosen: str | None) -> list[Column]:
    if chosen:
        return [c for c in columns if c.heading.casefold() == chosen.strip().casefold()]
    return _first_fit(_NAMES[role], columns)


def _dates(time: Column, role: str, columns: list[Column]) -> list[Column]:
    """The column that has the day, should `time` hold only times of day."""
    if role == "end":
        names = [f"(?:{_ENDS})date"]
    else:
        names = [f"(?:{_ENDS if re.fullmatch(_END, time.name) else _STARTS})date", "date"]
    return _first_fit(names, [column for column in columns if column != time])


def _first_fit(patterns: Iterable[str], columns: list[Column]) -> list[Column]:
    for pattern in patterns:
        if found := [column for column in columns if re.fullmatch(pattern, column.name)]:
            return found
    return []


def _column(index: int, heading: str) -> Column:
    heading = heading.strip().lstrip("#").strip()
    match = _BRACKETED.fullmatch(heading) or _SUFFIXED.fullmatch(heading)
    name, unit = match.groups() if match else (heading, "")
    if re.fullmatch("[kmgt]b", unit):  # in a heading that is all lower case, not bits
        unit = unit.upper()
    return Column(index, heading, re.sub(r"[\W_]", "", name.casefold()), unit.strip())
