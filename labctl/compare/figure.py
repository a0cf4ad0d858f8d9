"""A comparison's first table as a figure: each cell's two means, with their intervals."""

import math
import textwrap

import numpy as np
from matplotlib.figure import Figure

from labctl.compare.outcome import Comparison
from labctl.display.style import BLUE, ORANGE, StyledFigure, is_narrow, letters
from labctl.display.text import one_line

_MOST_CELLS = 60


def can_be_drawn(comparison: Comparison) -> bool:
    """Not if nothing was compared, or too much to read."""
    sizes = [len(table.rows) for table in comparison.tables if table.rows]
    return bool(sizes) and sizes[0] <= _MOST_CELLS


def figure(comparison: Comparison) -> Figure:
    """Call it within `styled()`."""
    table = next(table for table in comparison.tables if table.rows)
    rows, scale = table.rows, table.scale
    drawn = StyledFigure.of_height(1.7 + (0.16 if is_narrow() else 0.3) * len(rows))
    axes, places = drawn.subplots(), np.arange(len(rows))
    for name, means, shift, colour, marker in (
        ("This run", [row.run.mean for row in rows], -0.15, BLUE, "o"),
        (comparison.reference_kind, [row.reference.mean for row in rows], 0.15, ORANGE, "s"),
    ):
        values = np.array([each.value for each in means]) / scale
        ends = np.array([(each.value - each.low, each.high - each.value) for each in means]) / scale
        ends[~np.isfinite(ends)] = math.nan
        axes.errorbar(
            *(values, places + shift),
            xerr=ends.T,
            fmt=marker,
            color=colour,
            label=name,
            markersize=3 if is_narrow() else 5,
        )
    names = [one_line(", ".join(row.at.values()))[: letters(50)] for row in rows]
    axes.set_yticks(places, names, size="small" if is_narrow() else "medium")
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_ylabel(", ".join(rows[0].at))
    what = table.metric.column.removesuffix("_bps").removesuffix("_bytes").removesuffix("_s")
    what = (f"gain in {what}" if table.metric.is_gain else what).replace("_", " ").capitalize()
    unit = f" ({table.unit})" if table.unit else ""
    title = f"{what}{unit or table.metric.caution}, with 95% intervals"
    axes.set_xlabel(textwrap.fill(title, letters(55)))
    drawn.suptitle(
        textwrap.fill(one_line(comparison.run), letters(100)), x=0.01, ha="left", size="medium"
    )
    drawn.legend(loc="outside lower center", ncols=2)
    return drawn
