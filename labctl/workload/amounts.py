"""A log's sizes and durations, with either decimal mark and with or without units."""

import re
from collections.abc import Iterable
from functools import lru_cache

from labctl.spec import units

_AMOUNT = re.compile(r"\+?([0-9.,][0-9.,'\u2019\s]*?)([eE][-+]?[0-9]{1,2})?\s*([^\W\d_]*)")
_PLAIN = re.compile(r"[0-9]+(?:\.[0-9]+)?")  # nearly every value, and quick to read
_CLOCK = re.compile(r"([0-9]+):([0-5][0-9]):([0-5][0-9](?:[.,][0-9]+)?)")
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}'\u2019\s][0-9]{{2,3}})*[{group}'\u2019\s][0-9]{{3}})"
        rf"(?:[{mark}][0-9]*)?"
    )
    for mark, group in (".,", ",.")
}
LONGEST_S = 366 * 86400.0
_LIMITS = {"size": 1e18, "time": LONGEST_S}
_EXAMPLES = {"size": "52428800 or 50 MB", "time": "12.5, 250 ms or 0:01:30"}


class AmbiguousError(ValueError):
    """A good value, which can be read in two ways."""


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some text proves to be the decimal one: 1,5 does, and 1,500 does not."""
    proven: set[str] = set()
    for text in texts:
        if not text.isdecimal() and (match := _AMOUNT.fullmatch(text)):
            possible = [mark for mark in ".," if _DIGITS[mark].fullmatch(match[1])]
            proven.update(possible if len(possible) == 1 else ())
    return proven


def amount(text: str, kind: str, column_unit: str, mark: str | None) -> float:
    """In bytes or seconds. Without a `mark`, only a text that needs none is read."""
    if _PLAIN.fullmatch(text) and ("." not in text or (kind, mark) == ("time", ".")):
        return _within_limit(text, kind, float(text) * scale_of(column_unit, kind))
    if kind == "time" and (clock := _CLOCK.fullmatch(text)):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups())
        return _within_limit(text, kind, hours * 3600 + minutes * 60 + seconds)
    match = _AMOUNT.fullmatch(text)
    readings = set()
    if match and any(map(str.isdigit, match[1])):
        scale = scale_of(match[3] or column_unit, kind)
        for each in mark or ".,":
            if _DIGITS[each].fullmatch(match[1]):
                digits = re.sub(f"[^0-9{each}]", "", match[1]).replace(",", ".")
                readings.add(float(digits + (match[2] or "")) * scale)
        if kind == "size" and scale == 1 and readings:
            readings = {value for value in readings if value.is_integer()}
            if not readings:
                raise ValueError(
                    f"{text!r} is not a whole number of bytes; name the unit, as in 'size (MB)'"
                )
    if len(readings) > 1:
        raise AmbiguousError(f"{text!r} is ambiguous; add --decimal point or --decimal comma")
    if not readings:
        raise ValueError(f"{text!r} is not understood; write it as {_EXAMPLES[kind]}")
    return _within_limit(text, kind, readings.pop())


@lru_cache(maxsize=64)
def scale_of(unit: str, kind: str) -> float:
    found = units.quantity(f"1 {unit}")
    if found is None or found.kind not in (kind, "bare"):
        known = "B, kB, MB, GB, KiB, MiB or GiB" if kind == "size" else "s, ms, us, min or h"
        raise ValueError(f"{unit[:30]!r} is not a unit of {kind}; use {known}")
    return float(found.value)


def _within_limit(text: str, kind: str, value: float) -> float:
    if value > _LIMITS[kind]:
        raise ValueError(f"{text!r} is past the limit of an exabyte or a year; check its unit")
    return value
