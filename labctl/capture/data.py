"""An analysed capture. NumPy and pandas load only when a series or a table is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from labctl.capture import reader
from labctl.capture.files import CaptureFile, is_file, name_of
from labctl.capture.reader import Figures, SeriesChoice, TrialTimes
from labctl.capture.response import Rule, add_responses
from labctl.capture.trust import add_warnings
from labctl.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

Columns = dict[str, "NDArray[np.float64]"]
LOSS_COLUMNS = (
    *("flow", "time_s", "packet", "kind", "retransmitted_packets", "window_before_bytes"),
    *("window_after_bytes", "recovery_s", "decrease", "expected_decrease", "growth_bytes"),
    *("growth_window_bytes", "growth_segments", "expected_growth_segments"),
    *("needless_retransmissions", "needless"),
)


class Known(NamedTuple):
    """What a capture cannot tell of itself."""

    rules: dict[int | None, Rule] = {}
    rate_bps: int | None = None
    rtt_s: float | None = None
    dropped_packets: int = 0
    schedule: TrialTimes | None = None


@dataclass(frozen=True, eq=False, repr=False)
class CaptureData:
    path: Path
    """Of several files, the earliest."""
    summary: Figures
    """As `labctl analyze --json` prints it."""
    buffers: Mapping[str, Mapping[str, Any]]
    """The series' columns of doubles, for `tcp` and `sctp`."""
    range_s: tuple[float, float] | None = None
    """The time to which those are confined."""
    parts: tuple[CaptureFile, ...] = ()
    """The files that were read, in the order of their times."""

    @property
    def paths(self) -> list[Path]:
        return [part.path for part in self.parts] or [self.path]

    @property
    def name(self) -> str:
        return name_of(self.paths)

    @property
    def can_reread(self) -> bool:
        return all(map(is_file, self.paths))

    @property
    def schedule(self) -> TrialTimes | None:
        if "flow_starts_ns" not in self.summary:
            return None
        starts_ns = {int(port): ns for port, ns in self.summary["flow_starts_ns"].items()}
        return TrialTimes(self.summary["start_ns"], self.summary["trial_duration_ns"], starts_ns)

    @property
    def warnings(self) -> list[str]:
        return list(self.summary["warnings"])

    @cached_property
    def flows(self) -> "pd.DataFrame":
        return _table(self.summary["flows"])

    @cached_property
    def sctp(self) -> "pd.DataFrame":
        return _table(self.summary["sctp"])

    @cached_property
    def losses(self) -> "pd.DataFrame":
        return _table(self.summary["losses"], LOSS_COLUMNS)

    @cached_property
    def series(self) -> "pd.DataFrame":
        """Thinned to the rows that hold extremes: right to draw, wrong to average."""
        return series_table(self.buffers)

    def full_series(
        self, start_s: float = float("-inf"), end_s: float = float("inf"), flow: int | None = None
    ) -> "pd.DataFrame":
        """A row for every data segment and every acknowledgement, read from the capture."""
        flows = None if flow is None else [flow]
        return series_table(self.reread(SeriesChoice(reader.EVERY_PACKET, (start_s, end_s), flows)))

    def packets_around(self, loss: int, count: int = 10) -> dict[int, Any]:
        """pyshark's packets by number: `count` on each side of a loss's first retransmission."""
        from labctl.capture.dissect import dissect

        if not 0 <= loss < len(self.summary["losses"]):
            raise InputError(f"there is no loss {loss}; see the rows of .losses")
        middle = self.summary["losses"][loss]["packet"]
        sizes = [part.packets for part in self.parts] or [self.summary["packets"]]
        files = dict(zip(self._files(), sizes, strict=True))
        return dissect(files, max(1, middle - count), min(middle + count, self.summary["packets"]))

    def reread(self, selection: SeriesChoice) -> Mapping[str, Mapping[str, Any]]:
        reading = reader.read(self._files(), selection, self.schedule)
        return {"tcp": reading.tcp, "sctp": reading.sctp}

    def _files(self) -> list[Path]:
        if gone := [path for path in self.paths if not is_file(path)]:
            raise InputError(
                f"this needs the capture itself, and {name_of(gone)} is no longer there"
            )
        return self.paths

    def __repr__(self) -> str:
        return f"<Capture {self.name}: {self.summary['packets']:,} packets>"


def read_capture(path: Path | Sequence[Path], selection: SeriesChoice, known: Known) -> CaptureData:
    summary, tcp, sctp, parts = reader.read(path, selection, known.schedule)
    if known.schedule:
        summary["trial_duration_ns"] = known.schedule.duration_ns
        summary["flow_starts_ns"] = {str(port): ns for port, ns in known.schedule.starts_ns.items()}
    summary["file"]["dropped_packets"] += known.dropped_packets
    for flow in summary["sctp"]:  # as JSON will have them
        flow["bytes_by_stream"] = {str(key): size for key, size in flow["bytes_by_stream"].items()}
    add_warnings(summary, parts)
    add_responses(summary, known.rules)
    for flow in summary["flows"] + summary["sctp"]:
        rtt_s = known.rtt_s or (flow.get("at_sender") and flow["min_rtt_s"])
        flow["bdp_bytes"] = round(known.rate_bps * rtt_s / 8) if known.rate_bps and rtt_s else None
    return CaptureData(parts[0].path, summary, {"tcp": tcp, "sctp": sctp}, selection.range_s, parts)


def columns(buffers: Mapping[str, Any]) -> Columns:
    import numpy as np

    return {name: np.frombuffer(buffer) for name, buffer in buffers.items()}


def series_table(buffers: Mapping[str, Mapping[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    tables = []
    for protocol, each in buffers.items():
        table = pd.DataFrame(columns(each), copy=False)
        table["flow"] = table["flow"].astype("int32")
        table.insert(0, "protocol", protocol)
        tables.append(table)
    filled = [table for table in tables if len(table)] or tables[:1]
    return filled[0] if len(filled) == 1 else pd.concat(filled, ignore_index=True)


def _table(rows: list[Figures], names: tuple[str, ...] | None = None) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame(rows, columns=names and list(names))
    blank = [name for name in table if name not in ("kind", "tunnel") and table[name].isna().all()]
    return table.astype(dict.fromkeys(blank, float))
