"""A workload's figures, after Figures 2 to 4 of the DisCom WAN summary, and its CSV files."""

import textwrap
from dataclasses import asdict
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from labctl.display import style
from labctl.display.text import one_line
from labctl.store.csv_table import CsvTable
from labctl.workload.savings import Savings
from labctl.workload.text import size_text
from labctl.workload.usage import LogUsage

_MOST_SIZE_LABELS = 14
_MOST_DAY_LABELS = 16


def write_files(folder: Path, usage: LogUsage, savings: Savings | None) -> None:
    days = pd.DatetimeIndex(usage.hours.index)
    hours = pd.date_range(days[0], periods=usage.hours.size, freq="h").strftime("%Y-%m-%d %H:%M")
    volumes = usage.hours.to_numpy().ravel().round().astype(int)
    tables = {"sizes": usage.sizes, "hours": pd.DataFrame({"hour": hours, "bytes": volumes})}
    if savings and savings.algorithms:
        tables["savings"] = pd.DataFrame(map(asdict, savings.algorithms))
    for name, table in tables.items():
        rows = table.astype(object).where(table.notna(), None).to_numpy()
        columns = list(table.columns)
        CsvTable(folder / f"{name}.csv", columns).replace(
            dict(zip(columns, row, strict=True)) for row in rows
        )
    with style.styled():
        figures = {"files": _files(usage, savings), "bytes": _bytes(usage), "hours": _hours(usage)}
        for name, figure in figures.items():
            for suffix in style.FORMATS:
                style.save(figure, folder / f"{name}{suffix}")


def _files(usage: LogUsage, savings: Savings | None) -> Figure:
    sizes, figure = usage.sizes, _figure("Files and throughput by size", usage, height=6.5)
    counts, rates = figure.subplots(2, sharex=True)
    middles = np.arange(len(sizes)) + 0.5
    counts.bar_label(counts.bar(middles, sizes.files, width=0.9), fmt="{:,.0f}", fontsize=8)
    counts.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    counts.set_ylabel("Files")
    ends = sizes.p10_bps / 1e6, sizes.p90_bps / 1e6
    rates.vlines(middles, *ends, color=style.SKY, linewidth=5, label="Log: 10% to 90% of files")
    rates.plot(middles, sizes.throughput_bps / 1e6, "o", color=style.BLUE, label="Log: overall")
    if savings:
        sweep, edges = savings.sweep, np.log([*sizes.from_bytes.clip(1), sizes.below_bytes.max()])
        places = np.interp(np.log(sweep.sizes), edges, range(len(edges)), np.nan, np.nan)
        rates.set_prop_cycle(color=[c for c in style.PALETTE if c not in (style.BLUE, style.SKY)])
        for name, times in sweep.seconds.items():
            mbits = np.array(sweep.sizes) * 8 / [each.mean for each in times] / 1e6
            rates.plot(
                places,
                mbits,
                ".--",
                linewidth=1,
                label=one_line(f"Sweep ({sweep.testbed}): {name}"),
            )
    rates.set_ylim(bottom=0)
    rates.set_ylabel("Throughput (Mbit/s)")
    figure.legend(loc="outside lower center", ncols=3, fontsize=9)
    _label_sizes(rates, sizes)
    return figure


def _bytes(usage: LogUsage) -> Figure:
    sizes, figure = usage.sizes, _figure("Where the files are, and where the bytes are", usage)
    axes = figure.subplots()
    for column, shift, total in (
        ("files", 0.28, f"{sizes.files.sum():,}"),
        ("bytes", 0.72, size_text(sizes["bytes"].sum())),
    ):
        shares = 100 * sizes[column] / max(sizes[column].sum(), 1)
        axes.bar(np.arange(len(sizes)) + shift, shares, 0.42, label=f"{column.title()}: {total}")
    axes.set_ylabel("Share of the whole log (%)")
    figure.legend(loc="outside lower center", ncols=2)
    _label_sizes(axes, sizes)
    return figure


def _hours(usage: LogUsage) -> Figure:
    hours, figure = usage.hours, _figure("Bytes moved in each hour (grey: none)", usage, height=5)
    axes = figure.subplots()
    volumes = np.ma.masked_equal(hours.to_numpy().T / 1e9, 0)
    colours = matplotlib.colormaps["viridis_r"].with_extremes(bad="#EEEEEE")
    mesh = axes.pcolormesh(volumes, cmap=colours, vmin=0, rasterized=True)
    figure.colorbar(mesh, label="GB in the hour")
    days = np.arange(0, len(hours), -(-len(hours) // _MOST_DAY_LABELS))
    names = [f"{day:%a %Y-%m-%d}" for day in hours.index[days]]
    axes.set_xticks(days + 0.5, names, rotation=40, ha="right", rotation_mode="anchor", fontsize=8)
    axes.set_yticks(range(0, 25, 3), [f"{hour:02}:00" for hour in range(0, 25, 3)])
    axes.set_ylabel(f"Time of day ({usage.log.zone})")
    axes.set_xlabel("Day")
    axes.grid(False)
    return figure


def _figure(title: str, usage: LogUsage, height: float = 4.5) -> Figure:
    figure = style.StyledFigure.of_height(height)
    name = one_line(usage.log.path.name)
    figure.suptitle(textwrap.fill(f"{title}: {name}", 90), x=0.01, ha="left")
    return figure


def _label_sizes(axes: Axes, sizes: pd.DataFrame) -> None:
    edges = [*sizes.from_bytes, sizes.below_bytes.max()]
    step = -(-len(edges) // _MOST_SIZE_LABELS)
    axes.set_xticks(range(0, len(edges), step), map(size_text, edges[::step]))
    axes.set_xlim(0, len(sizes))
    axes.set_xlabel("File size")
