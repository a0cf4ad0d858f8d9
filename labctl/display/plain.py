"""Tables for a terminal, and numbers for JSON."""

import math
from typing import Any

import pandas as pd
from rich.cells import cell_len


def aligned(table: pd.DataFrame, left: int) -> list[str]:
    """The first `left` columns go to the left, and the others to the right. Nothing is cut."""
    rows = [list(map(str, table.columns)), *table.astype(str).to_numpy().tolist()]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])

    def padded(index: int, text: str) -> str:
        space = " " * (widths[index] - cell_len(text))
        return text + space if index < left else space + text

    return ["  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows]


def for_json(value: Any) -> Any:
    """With null for NaN and infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {key: for_json(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(for_json, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
