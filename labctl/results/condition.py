"""A condition on a measure, as in `rtt_p95_s < 50ms` or `share:0 >= 40% where queue=fq_codel`."""

import math
import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass

from labctl.results.measures import Subject, bounds_of
from labctl.spec import units
from labctl.spec.matrix import meaning

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_SPELLINGS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!="}
_SIGNS = re.compile(r"([<>=!≤≥≠]+)")
_KINDS: dict[str, tuple[units.Kind, str]] = {
    "bps": ("rate", "a rate, such as 40Mbit"),
    "s": ("time", "a time, such as 50ms"),
    "bytes": ("size", "a size, such as 10MB"),
}
_LEAST_BARE_RATE = 1000


@dataclass(frozen=True)
class Condition:
    text: str
    subject: Subject
    sign: str
    limit: float
    """In seconds, bytes, bit/s or as a fraction."""
    where: dict[str, str]
    """The label that an axis must have, if the condition is not for every cell."""

    @classmethod
    def parse(cls, text: str, is_new: bool = False) -> "Condition":
        """Raises ValueError, with the cure. A stored one may name a plug-in that is not at hand."""
        text = " ".join(text.split())
        comparison, *places = re.split(r" where\b", text, maxsplit=1, flags=re.IGNORECASE)
        parts = [part.strip() for part in _SIGNS.split(comparison)]
        if len(parts) > 3:
            raise ValueError("this compares more than once; list each condition by itself")
        if len(parts) < 3 or not all(parts):
            raise ValueError(
                f"{text[:60]!r} is no condition; write a measure, a sign and a limit, as in "
                "'rtt_p95_s < 50ms', with commas only between conditions"
            )
        subject, sign = Subject.parse(parts[0]), _SPELLINGS.get(parts[1], parts[1])
        if is_new:
            subject.require_known()
        if sign not in _OPERATORS:
            raise ValueError(f"'{sign}' is no comparison; write one of {' '.join(_OPERATORS)}")
        where = _where(places[0]) if places else {}
        return cls(text, subject, sign, _limit(subject.column, parts[2]), where)

    def holds(self, value: float) -> bool:
        """Never of NaN, which stands for no value."""
        return not math.isnan(value) and bool(_OPERATORS[self.sign](value, self.limit))

    def applies_to(self, labels: Mapping[str, str]) -> bool:
        return all(meaning(labels.get(a, "")) == meaning(x) for a, x in self.where.items())


def _limit(column: str, text: str) -> float:
    kind, wanted = _KINDS.get(column.rpartition("_")[2], ("bare", "a plain number"))
    least, most = bounds_of(column)
    found = units.quantity(text)
    is_counted = least == 0 and most > 1 and column != "stability"
    plain = ("packets" if is_counted else "percent",) if kind == "bare" else ()
    if found is None or found.kind not in (kind, "bare", *plain):
        raise ValueError(f"{text[:60]!r} is no limit for {column}; write {wanted}")
    value = float(found.value)
    # A bare number is in the column's own unit, unless it was plainly meant in another.
    is_odd = (kind == "rate" and value < _LEAST_BARE_RATE) or ("rtt" in column and value >= 1)
    if found.kind == "bare" and kind != "bare" and value and is_odd:
        raise ValueError(f"'{text}' has no unit, so it is ambiguous; write {wanted}")
    if not least <= value <= most:
        cure = "write a fraction, as in 0.4, or 40%" if value > most else "write a higher limit"
        raise ValueError(f"{column} is never {text}; {cure}")
    return value


def _where(text: str) -> dict[str, str]:
    found = {}
    for part in re.split(r" and ", text, flags=re.IGNORECASE):
        axis, _, label = (each.strip(" =") for each in part.partition("="))
        if not (axis and label) or axis in found:
            raise ValueError(
                "after 'where', name each axis once, as in 'where queue=codel and rtt=20ms'"
            )
        found[axis] = label
    return found
