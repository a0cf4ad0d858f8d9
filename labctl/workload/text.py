"""A workload in words and tables."""

import math
from dataclasses import asdict
from typing import Any

import pandas as pd

from labctl.display.plain import aligned
from labctl.workload.savings import SavedPart, Savings
from labctl.workload.usage import LogUsage

_LARGE_BYTES = 10**9
_ALIKE = 1.25
_MOST_SKIPPED = 3


def as_text(usage: LogUsage, savings: Savings | None) -> list[str]:
    lines = [*_findings(usage), "", *aligned(_sizes(usage.sizes), left=1), "", *_notes(usage)]
    return lines + (["", *_savings(savings, usage)] if savings else [])


def as_data(usage: LogUsage, savings: Savings | None) -> dict[str, Any]:
    days = usage.hours.set_axis(pd.DatetimeIndex(usage.hours.index).strftime("%Y-%m-%d"))
    return {
        **asdict(SavedPart.of(usage.log.transfers)),
        "zone": usage.log.zone,
        "skipped": usage.log.skipped,
        "sizes": usage.sizes.to_dict("records"),
        "hours": days.round().T.to_dict("list"),
        "savings": savings and asdict(savings),
    }


def size_text(size: float) -> str:
    rounded = float(f"{size:.3g}")
    power = min(int(math.log10(max(rounded, 1))) // 3, 6)
    return f"{rounded / 1000**power:g} {('B', 'kB', 'MB', 'GB', 'TB', 'PB', 'EB')[power]}"


def _time_text(seconds: float, like: float) -> str:
    """In the unit that suits `like`, so that a column has only one."""
    unit, name = (3600, "h") if like >= 36_000 else (60, "min") if like >= 600 else (1, "s")
    return f"{seconds / unit:,.2f} {name}"


def _percent(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _findings(usage: LogUsage) -> list[str]:
    transfers, hours = usage.log.transfers, usage.hours
    sizes = transfers["bytes"]
    large = sizes[sizes >= _LARGE_BYTES]
    day, hour = divmod(int(hours.to_numpy().argmax()), 24)
    most = float(hours.to_numpy().max())
    return [
        f"{usage.log.path.name}: {len(sizes):,} transfers, {size_text(sizes.sum())}, from "
        f"{hours.index[0]:%Y-%m-%d} to {hours.index[-1]:%Y-%m-%d}.",
        f"The median file is {size_text(sizes.median())}. Those of 1 GB or more are "
        f"{_percent(len(large), len(sizes))} of the files, and "
        f"{_percent(large.sum(), sizes.sum())} of the bytes.",
        f"The busiest hour, from {hours.index[day]:%Y-%m-%d} {hour:02}:00 ({usage.log.zone}), "
        f"moved {size_text(most)}: {most * 8 / 3600 / 1e6:,.1f} Mbit/s on average.",
    ]


def _sizes(sizes: pd.DataFrame) -> pd.DataFrame:
    def rates(column: str) -> "pd.Series[str]":
        return sizes[column].map(lambda bps: "-" if math.isnan(bps) else f"{bps / 1e6:,.1f}")

    files, volume = sizes.files.sum(), sizes["bytes"].sum()
    return pd.DataFrame(
        {
            "Size": sizes.from_bytes.map(size_text) + " to " + sizes.below_bytes.map(size_text),
            "Files": sizes.files.map("{:,}".format),
            "Of files": sizes.files.map(lambda count: _percent(count, files)),
            "Bytes": sizes["bytes"].map(size_text),
            "Of bytes": sizes["bytes"].map(lambda count: _percent(count, volume)),
            "Mbit/s": rates("throughput_bps"),
            "10%": rates("p10_bps"),
            "Median": rates("median_bps"),
            "90%": rates("p90_bps"),
        }
    )


def _notes(usage: LogUsage) -> list[str]:
    lines = [
        "A class starts at its first size, and units are decimal. Mbit/s is its bytes over its "
        "time, followed by percentiles of its files."
    ]
    if untimed := int((usage.log.transfers.duration_s == 0).sum()):
        lines.append(f"Transfers that took 0 s are left out of the rates: {untimed:,}.")
    if skipped := usage.log.skipped:
        lines += [f"Rows skipped: {len(skipped):,}.", *(f"  {x}" for x in skipped[:_MOST_SKIPPED])]
    return lines


def _savings(savings: Savings, usage: LogUsage) -> list[str]:
    sweep, whole = savings.sweep, SavedPart.of(usage.log.transfers)
    smallest, largest = size_text(sweep.sizes[0]), size_text(sweep.sizes[-1])
    lines = [f"Sweep: {sweep.title} (testbed: {sweep.testbed})", *sweep.caveats]
    for name, part in (
        (f"Within it, {smallest} to {largest}", savings.within),
        ("Smaller, and not estimated", savings.below),
        ("Larger, and not estimated", savings.above),
    ):
        lines.append(
            f"{name}: {part.files:,} files ({_percent(part.files, whole.files)}), "
            f"{_percent(part.bytes, whole.bytes)} of the bytes, "
            f"{_percent(part.logged_s, whole.logged_s)} of the logged time."
        )
    if not savings.algorithms:
        return [*lines, "No transfer lies within the sweep, so there is no estimate."]
    base_s, logged_s = savings.algorithms[0].time_s, savings.within.logged_s

    def time(seconds: float) -> str:
        return _time_text(seconds, like=base_s)

    rows = [[sweep.baseline, time(base_s), "baseline", "", "", ""]]
    for each in savings.algorithms[1:]:
        ends = "-" if math.isnan(each.low_s) else f"{time(each.low_s)} to {time(each.high_s)}"
        saved = [time(each.saved_s), _percent(each.saved_s, base_s), ends]
        rows.append([each.algorithm, time(each.time_s), *saved, time(each.saved_linear_s)])
    columns = ["Algorithm", "Would take", "Saves", "Share", "95% interval", "If linear"]
    lines += [
        "",
        "For the files within the sweep:",
        *aligned(pd.DataFrame(rows, columns=columns), left=1),
        "",
    ]
    lines.append(
        "Times are sums over the files, each alone on the sweep's path. Between swept sizes they "
        "follow a power law; 'If linear' is the saving with straight lines."
    )
    lines.append(f"The log has {time(logged_s)} for the same files.")
    if not 1 / _ALIKE <= logged_s / base_s <= _ALIKE:
        lines[-1] += (
            f" That is {logged_s / base_s:.2f} times the baseline's, so its path, disks or "
            "algorithm differ from the sweep's, and these savings may not carry over."
        )
    return lines
