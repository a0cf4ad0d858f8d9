"""How a network was used: by the size of the files, and by the hour."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from labctl.workload.log import TransferLog

_SIZE_EDGES = np.array([0, *(step * 10.0**power for power in range(3, 19) for step in (1, 3))])
_HOUR_S = 3600


@dataclass(frozen=True, eq=False)
class LogUsage:
    log: TransferLog
    sizes: pd.DataFrame
    hours: pd.DataFrame

    @classmethod
    def of(cls, log: TransferLog) -> "LogUsage":
        return cls(log, _by_size(log.transfers), _by_hour(log.transfers))


def _by_size(transfers: pd.DataFrame) -> pd.DataFrame:
    """A row for each class of size, from the smallest in use to the largest."""
    classes = np.searchsorted(_SIZE_EDGES, transfers["bytes"], side="right") - 1
    rows = []
    for index in range(classes.min(), classes.max() + 1):
        members = transfers[classes == index]
        # A log that counts whole seconds gives a short transfer no time, and so no rate.
        timed = members[members.duration_s > 0]
        rates = timed["bytes"] * 8 / timed.duration_s
        seconds = timed.duration_s.sum()
        rows.append(
            {
                "from_bytes": int(_SIZE_EDGES[index]),
                "below_bytes": int(_SIZE_EDGES[index + 1]),
                "files": len(members),
                "bytes": int(members["bytes"].sum()),
                "duration_s": seconds,
                "throughput_bps": timed["bytes"].sum() * 8 / seconds if seconds else np.nan,
                "p10_bps": rates.quantile(0.1),
                "median_bps": rates.median(),
                "p90_bps": rates.quantile(0.9),
            }
        )
    return pd.DataFrame(rows)


def _by_hour(transfers: pd.DataFrame) -> pd.DataFrame:
    """Bytes, with a row a day and a column an hour. A transfer's are spread over its duration."""
    midnight = transfers.start.min().normalize()
    starts = (transfers.start - midnight).dt.total_seconds().to_numpy()
    durations, sizes = transfers.duration_s.to_numpy(), transfers["bytes"].to_numpy()
    first = (starts // _HOUR_S).astype(int)
    last = np.maximum(np.ceil((starts + durations) / _HOUR_S).astype(int) - 1, first)
    days = last.max() // 24 + 1
    short = first == last
    hours = np.bincount(first[short], sizes[short], days * 24).astype(float)
    for index in np.flatnonzero(~short):
        edges = np.arange(first[index], last[index] + 2) * _HOUR_S - starts[index]
        shares = np.diff(edges.clip(0, durations[index])) / durations[index]
        hours[first[index] : last[index] + 1] += sizes[index] * shares
    return pd.DataFrame(hours.reshape(days, 24), index=pd.date_range(midnight, periods=days))
