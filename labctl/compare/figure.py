"""A comparison's first table as a figure: each cell's two means, with their intervals."""

import math
import textwrap

import numpy as np
from matplotlib.figure import Figure

from labctl.compare.outcome import Comparison
from labctl.display.style import BLUE, ORANGE
from labctl.display.text import one_line

_MOST_CELLS = 60


def figure(comparison: Comparison) -> Figure | None:
    """None if nothing was compared, or too much to read. Call it within `styled()`."""
    table = next((table for table in comparison.tables if table.rows), None)
    if table is None or len(table.rows) > _MOST_CELLS:
        return None
    rows, scale = table.rows, table.scale
    drawn = Figure(figsize=(9, 1.7 + 0.3 * len(rows)), layout="constrained")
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
            markersize=5,
        )
    axes.set_yticks(places, [one_line(", ".join(row.at.values()))[:50] for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_ylabel(", ".join(rows[0].at))
    what = table.metric.column.removesuffix("_bps").removesuffix("_bytes").removesuffix("_s")
    what = (f"gain in {what}" if table.metric.is_gain else what).replace("_", " ").capitalize()
    unit = f" ({table.unit})" if table.unit else ""
    axes.set_xlabel(f"{what}{unit}, with 95% intervals")
    drawn.suptitle(textwrap.fill(one_line(comparison.run), 100), x=0.01, ha="left", fontsize=10)
    drawn.legend(loc="outside lower center", ncols=2)
    return drawn
