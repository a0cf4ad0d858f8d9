"""A user's file of sizes: a list of them, or a CDF with a size and a probability on each line."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, groupby, pairwise, takewhile
from typing import NamedTuple

from labctl.spec import units
from labctl.spec.data_files import DataFile

MAX_LINES, MAX_ROWS, MAX_BYTES = 1_000_000, 2_000, 10**12
_MERGED_RATIO = 1.01
_BETWEEN_COLUMNS = re.compile(r"\s*[,;\t]\s*|\s+(?=[-+.0-9])")
_STARTS_A_NUMBER = re.compile(r"[-+.]?[0-9]")
_OTHER_UNIT = re.compile(r"(?<![a-z])([kmg]i?b|(kilo|mega|[kmg])bytes?|packets|pkts|bits)(?![a-z])")
_FORMS = "write one size a line, or a size and the share of flows that are no larger"


class SizeTable(NamedTuple):
    sizes: list[int]
    shares: list[float]
    """Of the flows, those that are no larger than each size."""
    is_interpolated: bool

    @property
    def mean(self) -> float:
        steps = pairwise([(self.sizes[0], 0.0), *zip(self.sizes, self.shares, strict=True)])
        return sum(
            (share - below) * ((smaller + size) / 2 if self.is_interpolated else size)
            for (smaller, below), (size, share) in steps
        )


_Row = tuple[int, list[str]]
"""A line's number, and its cells."""


@lru_cache(maxsize=16)
def read_sizes(file: DataFile) -> SizeTable:
    rows = list(_rows(file))
    headings = list(takewhile(lambda row: not _STARTS_A_NUMBER.match(row[1][0]), rows))
    if not (rows := rows[len(headings) :]):
        raise file.line(1).error(f"there are no sizes; {_FORMS}")
    for number, cells in headings:
        if _OTHER_UNIT.search(cells[0].lower()) and _is_bare(rows[0][1][0]):
            raise file.line(number).error(
                "a bare size is in bytes; convert them, or give each its unit, as in 64kB"
            )
    for number, cells in rows:
        if len(cells) > 2 or len(cells) != len(rows[0][1]):
            first = f", and the first {len(rows[0][1])}" if number != rows[0][0] else ""
            raise file.line(number).error(f"this line has {len(cells)} columns{first}; {_FORMS}")
    return _listed(file, rows) if len(rows[0][1]) == 1 else _cumulative(file, rows)


def _rows(file: DataFile) -> Iterator[_Row]:
    text = file.text
    if max(text.count("\n"), text.count("\r")) > MAX_LINES + 1:
        raise file.line(MAX_LINES).error(
            f"more than the limit of {MAX_LINES:,} lines; keep a sample, or write a CDF"
        )
    for number, line in file.lines():
        if content := line.replace('"', "").strip().rstrip(",;"):
            yield number, _BETWEEN_COLUMNS.split(_with_decimal_point(content))


def _with_decimal_point(line: str) -> str:
    """Where a comma does not part the columns, one in the probability is a decimal comma."""
    return re.sub(r"^([^,]+[;\t] *[0-9]+),([0-9]+ ?%?)$", r"\1.\2", line) if "," in line else line


def _is_bare(cell: str) -> bool:
    return (found := units.quantity(cell)) is not None and found.kind == "bare"


def _size(file: DataFile, number: int, cell: str, least: int) -> int:
    found = units.quantity(cell)
    is_whole = found and (found.kind, found.value.denominator) == ("bare", 1)
    # 10.000 is ten to some, and ten thousand to others.
    if (
        not found
        or re.fullmatch(r"[1-9][0-9]{0,2}\.000", cell)
        or not (is_whole or found.kind == "size")
    ):
        raise file.line(number).error(
            f"{cell[:60]!r} is no size; write whole bytes, or a unit as in 1.5kB or 2MiB"
        )
    if not least <= found.value <= MAX_BYTES:
        raise file.line(number).error(f"{cell[:60]} is out of range; write a size from 1B to 1TB")
    return round(found.value)


def _listed(file: DataFile, rows: list[_Row]) -> SizeTable:
    first_lines = {cell: number for number, (cell,) in reversed(rows)}
    counts: Counter[int] = Counter()
    for cell, count in Counter(cell for _, (cell,) in rows).items():
        counts[_size(file, first_lines[cell], cell, least=1)] += count
    counted = sorted(counts.items())
    if len(counted) > MAX_ROWS:
        counted = list(_merged(counted))
    so_far = accumulate(count for _, count in counted)
    return SizeTable([size for size, _ in counted], [n / len(rows) for n in so_far], False)


def _merged(counted: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Sizes within 1% become their mean, so that every trial's manifest can hold the table."""
    for _, group in groupby(counted, lambda pair: int(math.log(pair[0], _MERGED_RATIO))):
        alike = list(group)
        total = sum(count for _, count in alike)
        yield round(sum(size * count for size, count in alike) / total), total


def _cumulative(file: DataFile, rows: list[_Row]) -> SizeTable:
    if len(rows) > MAX_ROWS:
        raise file.line(rows[MAX_ROWS][0]).error(
            f"more than the limit of {MAX_ROWS:,} points of a CDF; keep fewer"
        )
    sizes, shares = list[int](), list[float]()
    for number, (size, share) in rows:
        sizes.append(_size(file, number, size, least=0))
        found = units.quantity(share)
        # 1,000 is a size with a separator of thousands.
        if not found or found.kind not in ("bare", "percent") or re.match("0[0-9]", share):
            raise file.line(number).error(f"{share[:60]!r} is no probability; {_FORMS}")
        shares.append(float(found.value))
        if shares[-1] < max([0, *shares[-2:]]) or sizes[-1] < max(sizes[-2:]):
            raise file.line(number).error(
                "neither column of a CDF may fall; sort it by size, and add up the probabilities"
            )
    if not any(math.isclose(shares[-1], whole, rel_tol=1e-6) for whole in (1, 100)):
        raise file.line(rows[-1][0]).error(
            f"a CDF ends at 1 or 100, not at {shares[-1]:g}; {_FORMS}"
        )
    if not sizes[-1]:
        raise file.line(rows[-1][0]).error(f"every size is 0; {_FORMS}")
    return SizeTable(sizes, [share / shares[-1] for share in shares], True)
