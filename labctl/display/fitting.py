"""Cutting a wide table into parts that each fit a page, so that no column runs off it.

Widths are in ems, and are estimated from the letters, a little on the wide side.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from labctl.display.sheet import Amount, Entry, Sheet
from labctl.display.text import one_line

_EMS = {
    **dict.fromkeys(" ,.:;!'|ijlft[]-", 0.35),
    **dict.fromkeys("()rI", 0.42),
    **dict.fromkeys("0123456789acegosz/*", 0.52),
    **dict.fromkeys("bdhknpquvxy", 0.58),
    **dict.fromkeys("MW", 1.08),
    **dict.fromkeys("m%", 0.88),
}
_OTHER_EMS = 0.82
_NARROWEST_WRAPPED, _WIDEST_WRAPPED = 5.5, 40
_MOST_FOR_KEYS = 0.62
"""The share of the width that the columns which name a row may take, since each part has them."""


@dataclass(frozen=True)
class Column:
    heading: str
    entries: Sequence[Entry]
    width: float

    @cached_property
    def is_numeric(self) -> bool:
        return any(isinstance(entry, Amount) for entry in self.entries)

    @cached_property
    def wraps(self) -> bool:
        """Whether some entry needs more than one line."""
        return any(ems(str(entry)) > self.width for entry in self.entries)

    @property
    def least_width(self) -> float:
        """If every line may end at a space."""
        texts = [self.heading, *map(str, self.entries)]
        return max((ems(word) for text in texts for word in text.split()), default=0)


@dataclass(frozen=True)
class Part:
    columns: list[Column]
    keys: int
    """How many columns, from the left, name the row."""

    @property
    def rows(self) -> list[tuple[Entry, ...]]:
        return list(zip(*(column.entries for column in self.columns), strict=True))


@lru_cache(4096)
def ems(text: str) -> float:
    return sum(_EMS.get(letter) or _ems_of_rare(letter) for letter in one_line(text))


def _ems_of_rare(letter: str) -> float:
    return 1.05 if unicodedata.east_asian_width(letter) in "WF" else _OTHER_EMS


def phrases(heading: str) -> list[str]:
    """A heading is best broken after a comma, as in 'Mbit/s,' over 'rtt 30ms'."""
    return re.split("(?<=,) ", one_line(heading))


def parts_of(sheet: Sheet, width: float, gap: float) -> list[Part]:
    """As few as fit, and as even as they can be. `gap` is the room between two columns."""
    every = [
        _column(heading, [row[at] for row in sheet.rows], width)
        for at, heading in enumerate(sheet.header)
    ]
    count = _key_count(sheet)
    keys, values = every[:count], every[count:]
    if _width(every, gap) > width and _width(keys, gap) > _MOST_FOR_KEYS * width:
        keys = [_joined(keys, width / 2)]
    room = width - _width(keys, gap)
    values = [_squeezed(column, room - gap, room / 2 - gap) for column in values]
    groups = _filled(values, room, gap)
    while len(groups) > 1 and room > 0:
        room -= 0.5
        if len(evener := _filled(values, room, gap)) > len(groups):
            break
        groups = evener
    return [Part(_stretched([*keys, *group], width, gap), len(keys)) for group in groups]


def _key_count(sheet: Sheet) -> int:
    """The leading columns of text, and as many more as it takes to tell the rows apart."""
    is_label = [not is_numeric for is_numeric in sheet.numeric]
    last = len(is_label) - 1
    labels = next((at for at in range(last) if not is_label[at]), last)
    for count in range(labels, min(labels + 2, last + 1)):
        if len({tuple(map(str, row[:count])) for row in sheet.rows}) == len(sheet.rows):
            # A rank or a flow's number is followed by its name.
            return count + 1 if labels < count < last and is_label[count] else count
    return labels


def _column(heading: str, entries: list[Entry], most: float) -> Column:
    """As wide as its entries, and as the longest word of its heading."""
    widest = max((ems(str(entry)) for entry in entries), default=0)
    short = (each for each in phrases(heading) if ems(each) <= _NARROWEST_WRAPPED)
    word = max(map(ems, [*heading.split(), *short]), default=0)
    # A heading of many words gets the room for some four lines.
    wanted = max(widest, min(max(word, ems(heading) / 3.5), most / 3))
    return Column(heading, entries, min(wanted, _WIDEST_WRAPPED))


def _joined(keys: list[Column], width: float) -> Column:
    rows = zip(*(column.entries for column in keys), strict=True)
    entries = [", ".join(filter(None, map(str, row))) for row in rows]
    return Column(", ".join(column.heading for column in keys), entries, width)


def _squeezed(column: Column, most: float, most_for_text: float) -> Column:
    """Long text wraps, to leave room for its neighbours. A number does so only if it must."""
    limit = most if column.is_numeric else min(most, max(most_for_text, 2 * _NARROWEST_WRAPPED))
    return Column(column.heading, column.entries, min(column.width, limit))


def _filled(columns: list[Column], room: float, gap: float) -> list[list[Column]]:
    groups: list[list[Column]] = [[]]
    for column in columns:
        if groups[-1] and _width([*groups[-1], column], gap) > room:
            groups.append([])
        groups[-1].append(column)
    return groups


def _stretched(columns: list[Column], width: float, gap: float) -> list[Column]:
    """Text that wraps gets the room that is left."""
    spare = max(0, width - _width(columns, gap)) / max(1, sum(each.wraps for each in columns))
    return [
        Column(each.heading, each.entries, each.width + spare) if each.wraps else each
        for each in columns
    ]


def _width(columns: Sequence[Column], gap: float) -> float:
    return sum(column.width + gap for column in columns)
