"""A derived table as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from labctl.store.durable import naming, write_atomically

Row = Mapping[str, int | float | str | None]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class CsvTable:
    path: Path
    columns: Sequence[str]

    def replace(self, rows: Iterable[Row]) -> None:
        write_atomically(self.path, self._lines([{name: name for name in self.columns}, *rows]))

    def append(self, rows: Iterable[Row]) -> None:
        size = self.path.stat().st_size if self.path.exists() else 0
        try:
            with naming(self.path), self.path.open("ab") as file:
                file.write(self._lines(rows).encode())
        except OSError:
            os.truncate(self.path, size)  # half a number would read as a smaller one
            raise

    def _lines(self, rows: Iterable[Row]) -> str:
        text = io.StringIO()
        csv.writer(text).writerows([inert(row.get(name)) for name in self.columns] for row in rows)
        return text.getvalue()


def inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
