"""The table that `labctl import` prints: a line for each direction of each test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tabulate import tabulate

from labctl.display.text import plural
from labctl.importing.logs.verdict import LoggedTest

_HEADINGS = (
    *("test", "status", "protocol", "direction", "streams", "seconds", "Mbit/s"),
    *("measured by", "lost"),
)
_NUMERIC = {"test", "streams", "seconds", "Mbit/s", "lost"}
_MOST_NUMBERS = 8


def lines(tests: Sequence[tuple[str, int, LoggedTest]]) -> Iterator[str]:
    rows: dict[str, list[Sequence[str]]] = defaultdict(lambda: [_HEADINGS])
    remarks: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for log, number, test in tests:
        rows[log] += _rows(number, test)
        for remark in filter(None, [test.reason, *test.notes]):
            remarks[log][remark].append(str(number))
    for index, (log, table) in enumerate(rows.items()):
        yield f"\n{log}" if index else log
        sides = ["right" if heading in _NUMERIC else "left" for heading in _HEADINGS]
        text = tabulate(table, tablefmt="plain", colalign=sides, disable_numparse=True)
        yield from (f"  {line}" for line in text.split("\n"))
        for remark, numbers in remarks[log].items():
            more = len(numbers) - _MOST_NUMBERS
            which = ", ".join(numbers[:_MOST_NUMBERS]) + (f" and {more} more" if more > 0 else "")
            yield f"  {plural('Test', len(numbers))} {which}: {remark}"


def _rows(number: int, test: LoggedTest) -> Iterator[Sequence[str]]:
    head = (str(number), test.status, test.recording.protocol or "-")
    if not test.directions:
        yield (*head, "-", "-", "-", "-", "-", "")
    for direction in test.directions:
        figure = direction.figure
        mbits = figure.rate_bps / 1e6
        way = "to client" if figure.reverse else "to server"
        yield (
            *(*head, way if test.direction else "unknown", str(direction.streams or "?")),
            f"{figure.seconds:.1f}",
            f"{mbits:.0f}" if mbits >= 1000 else f"{mbits:.4g}",
            figure.side + ("" if test.recording.side_known else "?"),
            "" if direction.loss is None else f"{direction.loss * 100:.3g}%",
        )
