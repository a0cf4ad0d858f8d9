"""The hosts' NICs and CPUs, as the trials recorded them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean

from labctl.display.sheet import Amount, Entry, Sheet
from labctl.results.study import Observation, Study
from labctl.store.csv_table import Row

_MOST_CORES_NAMED = 4
_BLANK = Amount(float("nan"))


def nics(study: Study) -> Sheet | None:
    """An interface whose driver, speed or settings changed during the run has several rows."""
    alike: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in _rows(study.trials):
        driver = f"{row.get('driver', '')} {row.get('driver_version', '')}".strip()
        speed = f"{float(row['speed_bps'] or 0) / 1e6:,g}" if "speed_bps" in row else ""
        facts = (row["host"], row["interface"], driver, row.get("firmware", ""), speed, _pause(row))
        alike[tuple(map(str, facts))].append(row)
    rows: list[list[Entry]] = [
        [*facts, Amount(len(each)), _sum(each, "pauses_received"), _sum(each, "pauses_sent")]
        for facts, each in alike.items()
    ]
    header = ["Host", "Interface", "Driver", "Firmware", "Link, Mbit/s", "Pause frames"]
    header += ["Trials", "PAUSE received", "PAUSE sent"]
    note = "A blank is what the driver does not tell. interfaces.csv has each trial's."
    return Sheet("nics", "Test interfaces", study.testbed, header, rows, note) if rows else None


def cores(study: Study) -> Sheet | None:
    rows: list[list[Entry]] = []
    for cell in study.cells:
        by_host: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        busiest: dict[str, list[float]] = defaultdict(list)
        for row in (row for row in _rows(cell.trials) if "core_shares" in row):
            host = str(row["host"])
            busiest[host].append(float(row["busiest_core_share"] or 0))
            for core, share in (pair.split("=") for pair in str(row["core_shares"]).split()):
                by_host[host][core].append(float(share))
        for host, shares in by_host.items():
            means = {core: fmean(each) for core, each in shares.items()}
            ranked = sorted(means, key=means.__getitem__, reverse=True)[:_MOST_CORES_NAMED]
            rows.append(
                [
                    *(cell.labels[axis] for axis in study.varying),
                    host,
                    Amount(100 * fmean(means.values())),
                    Amount(100 * fmean(busiest[host])),
                    ", ".join(f"CPU {core}: {means[core]:.0%}" for core in ranked),
                ]
            )
    header = [*study.varying, "Host", "All cores, %", "A trial's busiest, %", "Busiest on average"]
    note = "Means over the measured trials, valid or not. interfaces.csv has every core."
    title = "Busy time by core during the traffic"
    return Sheet("cores", title, study.testbed, header, rows, note) if rows else None


def _rows(trials: Iterable[Observation]) -> Iterator[Row]:
    """The virtual lab models neither NICs nor CPUs."""
    for trial in trials:
        if trial.row["testbed"] != "virtual":
            yield from trial.run.trials[trial.number].result.interface_rows


def _pause(row: Row) -> str:
    if "heeds_pause" not in row:
        return ""
    ways = [word for word in ("heeds", "sends") if row.get(f"{word}_pause")]
    return " and ".join(ways) or "off"


def _sum(rows: list[Row], column: str) -> Amount:
    counts = [float(row[column] or 0) for row in rows if column in row]
    return Amount(sum(counts)) if counts else _BLANK
