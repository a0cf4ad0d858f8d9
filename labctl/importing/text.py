"""The table that `labctl import` prints: a line for each direction of each test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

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
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for row in table:
            yield "".join(
                f"  {text.rjust(width) if heading in _NUMERIC else text.ljust(width)}"
                for heading, text, width in zip(_HEADINGS, row, widths, strict=True)
            ).rstrip()
        for remark, numbers in remarks[log].items():
            more = len(numbers) - _MOST_NUMBERS
            which = ", ".join(numbers[:_MOST_NUMBERS]) + (f" and {more} more" if more > 0 else "")
            yield f"  Test{'s' * (len(numbers) > 1)} {which}: {remark}"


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
