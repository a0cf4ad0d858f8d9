"""Tables for a terminal, and numbers for JSON."""

import math
from typing import Any

import pandas as pd
from tabulate import tabulate


def aligned(table: pd.DataFrame, left: int) -> list[str]:
    """The first `left` columns go to the left, and the others to the right. Nothing is cut."""
    sides = ["left" if place < left else "right" for place in range(len(table.columns))]
    rows, headings = table.astype(str).to_numpy().tolist(), list(map(str, table.columns))
    text = tabulate(rows, headings, colalign=sides if rows else None, disable_numparse=True)
    return text.split("\n")


def for_json(value: Any) -> Any:
    """With null for NaN and infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {key: for_json(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(for_json, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
