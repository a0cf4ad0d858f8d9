"""A table of text and amounts, and its files. In each, a user's text stays text."""

import csv
import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from labctl.display.text import one_line
from labctl.store.csv_table import inert


@dataclass(frozen=True)
class Amount:
    value: float
    decimals: int = 0
    half_width: float | None = None
    """Of its 95% interval: None if it is no mean, and NaN if it has too few trials."""
    mark: str = ""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    """What the quantity cannot pass. An interval that would is cut, and given by its ends."""

    def __str__(self) -> str:
        if math.isnan(self.value):
            return f"-{self.mark}"
        text = self._number(self.value)
        if self.half_width is None or math.isnan(self.half_width):
            return text + self.mark
        low, high = self.value - self.half_width, self.value + self.half_width
        ends = [self._number(end) for end in (max(low, self.bounds[0]), min(high, self.bounds[1]))]
        if ends == [self._number(low), self._number(high)]:
            return f"{text} ± {self._number(self.half_width)}{self.mark}"
        return f"{text} ({' to '.join(ends)}){self.mark}"

    def _number(self, value: float) -> str:
        # Adding zero turns -0.0 into 0.0.
        return f"{round(value, self.decimals) + 0.0:.{self.decimals}f}"


Entry = str | Amount


@dataclass(frozen=True)
class Sheet:
    name: str
    """Of its files."""
    title: str
    testbed: str
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    note: str = ""
    details: Mapping[str, Sequence[str | int]] = field(default_factory=dict)
    """Further columns for the CSV, which has neither marks nor a note."""

    @property
    def caption(self) -> str:
        return f"{self.title}. Testbed: {self.testbed}."

    @property
    def numeric(self) -> list[bool]:
        return self._columns_with(lambda entry: isinstance(entry, Amount))

    def _columns_with(self, test: Callable[[Entry], bool]) -> list[bool]:
        return [any(test(row[at]) for row in self.rows) for at in range(len(self.header))]

    def csv(self) -> str:
        """Amounts are plain numbers, and each interval has a column of its own."""
        spread = self._columns_with(lambda e: isinstance(e, Amount) and e.half_width is not None)
        header: list[object] = []
        for name, has_spread in zip(self.header, spread, strict=True):
            header += [name, f"{name}: 95% half-width"][: 1 + has_spread]
        lines = [[*header, "testbed", *self.details]]
        for place, row in enumerate(self.rows):
            line: list[object] = []
            for entry, has_spread in zip(row, spread, strict=True):
                both = [entry, None] if isinstance(entry, str) else [entry.value, entry.half_width]
                line += map(_plain, both[: 1 + has_spread])
            lines.append([*line, self.testbed, *(each[place] for each in self.details.values())])
        text = io.StringIO()
        csv.writer(text).writerows(map(inert, line) for line in lines)
        return text.getvalue()

    def markdown(self) -> str:
        def line(entries: Sequence[Entry]) -> str:
            return f"| {' | '.join(markdown_text(str(entry)) for entry in entries)} |"

        rule = f"|{'|'.join('--:' if numeric else '---' for numeric in self.numeric)}|"
        lines = [f"**{markdown_text(self.caption)}**", "", line(self.header), rule]
        lines += map(line, self.rows)
        return "\n".join([*lines, "", markdown_text(self.note)]).rstrip() + "\n"


def markdown_text(text: str) -> str:
    """Entities, where a backslash would not stop Jupyter's mathematics or GitHub's links."""
    entities = re.sub(r"[&<>$@\\]|:(?=//)|(?<=www)\.", lambda m: f"&#{ord(m[0])};", one_line(text))
    return re.sub(r"[`*_\[\]|~]|(?<!&)#", r"\\\g<0>", entities)


def _plain(value: str | float | None) -> str | float | None:
    if value is None or isinstance(value, str):
        return value
    if math.isnan(value):
        return None
    return int(value) if float(value).is_integer() else float(f"{value:.10g}")
