"""A trial's captures, and the derived files that let them be deleted."""

import json
import zlib
from pathlib import Path

from labctl.capture.data import CaptureData, Known, columns, read_capture
from labctl.capture.reader import Figures, SeriesChoice, TrialTimes
from labctl.capture.response import Rule
from labctl.errors import InputError
from labctl.instruments import ping, tcpdump
from labctl.plan.flow import Flow
from labctl.spec.units import quantity
from labctl.store.durable import replacing, write_atomically
from labctl.store.trial_folder import Manifest, TrialFolder

_TABLES = ("tcp", "sctp", "losses")
_ANALYSIS_VERSION = 3
"""Raise it when figures change: what was derived earlier is then made again, if it can be."""
_LATER_FLOW_FIGURES = dict.fromkeys(("tunnel", "needless_retransmissions", "needless_episodes"))
_LATER_FLOW_FIGURES |= dict.fromkeys(
    ("ecn_capable_packets", "ecn_marked_packets", "ecn_echoes", "ecn_reductions")
)
_LATER_LOSS_FIGURES = dict.fromkeys(("needless_retransmissions", "needless"))
"""Earlier versions lack these, and they stay unknown once the capture is deleted."""


def trial_captures(folder: TrialFolder) -> dict[str, CaptureData]:
    """By host. A capture that cannot be read is left out. Nothing is written."""
    found = {host: host_capture(folder, host) for host in capturing_hosts(folder)}
    return {host: capture for host, capture in found.items() if capture}


def host_capture(folder: TrialFolder, host: str) -> CaptureData | None:
    return _stored(folder, host) or _analyse(folder, host)


def trial_summaries(folder: TrialFolder) -> dict[str, Figures]:
    """Much quicker, as they may lack the list of losses."""
    found = {}
    for host in capturing_hosts(folder):
        if summary := _stored_summary(folder, host):
            found[host] = summary
        elif capture := _analyse(folder, host):
            found[host] = capture.summary
    return found


def keep_derived(folder: TrialFolder) -> None:
    for host in capturing_hosts(folder):
        if not _stored_summary(folder, host) and (capture := _analyse(folder, host)):
            _store(capture, _derived(folder, host))


def capturing_hosts(folder: TrialFolder) -> list[str]:
    # tcpdump's own messages stay when its capture is deleted.
    return sorted(path.parts[-3] for path in folder.path.glob(f"hosts/*/raw/{tcpdump.OUTPUT}.err"))


def _derived(folder: TrialFolder, host: str) -> Path:
    return folder.host(host) / "derived"


def _analyse(folder: TrialFolder, host: str) -> CaptureData | None:
    try:
        known = _known(folder.read_manifest(), folder.raw(host))
        return read_capture(folder.raw(host) / tcpdump.OUTPUT, SeriesChoice(), known)
    except (InputError, OSError, ValueError):
        return None


def _known(manifest: Manifest, raw: Path) -> Known:
    setup = manifest.trial.setup
    rules: dict[int | None, Rule] = {f.port: rule_of(f) for f in setup.flows if f.kernel_algorithm}
    # `0ms` stands for the bare path. The capture's own round trips include its queue.
    idle_s = (ping.least_rtt_s(file.read_text()) for file in raw.glob("ping-*"))
    rtt_s = setup.link.rtt_s or min(idle_s, default=None)
    rate_bps = None if setup.other_links else setup.link.rate_bps  # no one product fits two paths
    return Known(rules, rate_bps, rtt_s, tcpdump.dropped_packets(raw), _schedule(manifest, raw))


def _schedule(manifest: Manifest, raw: Path) -> TrialTimes | None:
    """None for a trial of method 1, whose first packet was its start."""
    if manifest.trial.method == 1:
        return None
    setup = manifest.trial.setup
    starts_ns = {flow.port: round(flow.start_s * 1e9) for flow in setup.flows}
    return TrialTimes(int((raw / "t0").read_text()), round(setup.duration_s * 1e9), starts_ns)


def rule_of(flow: Flow) -> Rule:
    if flow.kernel_algorithm == "scalable_ab":
        a, b = (quantity(flow.parameters[name]) for name in "ab")
        if a and b:
            return Rule("scalable", float(a.value), float(b.value))
    return Rule(flow.kernel_algorithm or "")


def _store(capture: CaptureData, folder: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder.mkdir(exist_ok=True)
    tables = {protocol: pa.table(columns(each)) for protocol, each in capture.buffers.items()}
    summary = dict(capture.summary)
    tables["losses"] = pa.Table.from_pylist(summary.pop("losses"))
    for name, table in tables.items():
        with replacing(folder / f"{name}.parquet") as partial:
            pq.write_table(table, partial, compression="zstd")
    record = {"analysis": _ANALYSIS_VERSION, "capture_bytes": capture.path.stat().st_size}
    sealed = {"checksums": _checksums(folder)}
    write_atomically(folder / "capture.json", json.dumps({**record, **sealed, **summary}))


def _checksums(derived: Path) -> list[int]:
    """Of the tables, and of the raw files that tell this host's trial from any other."""
    files = [derived / f"{name}.parquet" for name in _TABLES]
    files += [derived.parent / "raw" / name for name in ("t0", f"{tcpdump.OUTPUT}.err")]
    return [zlib.crc32(file.read_bytes()) for file in files if file.exists()]


def _stored_summary(folder: TrialFolder, host: str) -> Figures | None:
    capture, derived = folder.raw(host) / tcpdump.OUTPUT, _derived(folder, host)
    try:
        summary: Figures = json.loads((derived / "capture.json").read_bytes())
        made_from = summary.pop("analysis"), summary.pop("capture_bytes")
        is_stale = capture.exists() and made_from != (_ANALYSIS_VERSION, capture.stat().st_size)
        is_stale |= "checksums" in summary and summary.pop("checksums") != _checksums(derived)
        for flow in summary["flows"]:
            flow |= _LATER_FLOW_FIGURES | flow
    except (OSError, ValueError, KeyError):
        return None
    is_whole = all((derived / f"{name}.parquet").exists() for name in _TABLES)
    return summary if is_whole and not is_stale else None


def _stored(folder: TrialFolder, host: str) -> CaptureData | None:
    import numpy as np
    import pyarrow.parquet as pq

    if not (summary := _stored_summary(folder, host)):
        return None
    try:
        tables = {
            n: pq.ParquetFile(_derived(folder, host) / f"{n}.parquet").read() for n in _TABLES
        }
    except (OSError, ValueError):
        return None
    summary["losses"] = [
        loss | (_LATER_LOSS_FIGURES | loss) for loss in tables.pop("losses").to_pylist()
    ]
    buffers = {
        protocol: {name: table[name].to_numpy() for name in table.column_names}
        for protocol, table in tables.items()
    }
    for series in buffers.values():
        for name in ("needless_byte", "ecn_echoes"):
            series.setdefault(name, np.full(len(series["flow"]), np.nan))
    return CaptureData(folder.raw(host) / tcpdump.OUTPUT, summary, buffers)
