"""A trial's rows in the tables of trials, flows, interfaces and intervals."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from labctl.errors import InputError
from labctl.instruments.host import kernel_release
from labctl.measure import damage, delays, harm, notes, verdict
from labctl.measure.contributions import Contributions
from labctl.measure.details import Details, details_of
from labctl.measure.flow_row import flow_row
from labctl.measure.interface_row import interface_rows
from labctl.measure.measurement import Measurement
from labctl.measure.metrics import with_metrics
from labctl.measure.path_columns import path_columns
from labctl.measure.place import Place, RunAccount
from labctl.measure.queue_columns import queue_columns
from labctl.measure.timeline import Timeline
from labctl.measure.trial_result import Remarks, TrialResult
from labctl.spec.matrix import FIXED_COLUMNS
from labctl.store.csv_table import Row
from labctl.store.trial_folder import Manifest, TrialFolder


class Analysed(NamedTuple):
    result: TrialResult
    intervals: dict[str, list[Any]]
    """By column."""
    details: Details | None = None


def analysed_as(
    folder: TrialFolder,
    manifest: Manifest,
    outcome: Measurement | str,
    remarks: Remarks,
    plugins: Contributions,
) -> Analysed:
    """`outcome` is the trial's measurement, or why it has none."""
    trial = manifest.trial
    measured = None if isinstance(outcome, str) else outcome
    faults = verdict.faults_of(measured, plugins) if measured else []
    if isinstance(outcome, str):
        status, reason = "failed", outcome
    else:
        status = "ok" if all(fault.waived for fault in faults) else "invalid"
        reason = verdict.reason_of(faults)
    goodput_bps = round(measured.goodput_bps) if measured else None
    received_bytes = measured.received_bytes if measured else None
    row: Row = {
        "duration_s": trial.setup.duration_s,
        "warmup_s": trial.setup.warmup_s,
        **path_columns(trial.setup.link),
        "trial": trial.number,
        "repetition": trial.repetition,
        **trial.values,
        "testbed": manifest.testbed,
        "kernel": _kernels(folder, manifest),
        "status": status,
        "reason": reason,
        "goodput_bps": goodput_bps,
        "received_bytes": received_bytes,
        "retransmissions": measured.retransmissions if measured else None,
        "capture_drops": measured.capture_drops if measured else None,
        "seed": trial.seed,
    }
    flow_rows = [flow_row(trial, flow, measured) for flow in trial.setup.flows]
    intervals = by_column(
        [
            {"trial": trial.number, "flow": each.flow.index, **interval._asdict()}
            for each in (measured.flows if measured else [])
            for interval in each.intervals
        ]
    )
    timeline, details = Timeline(trial.setup, flow_rows, intervals), None
    if measured:
        spreads = delays.Delays.of_each(measured)
        # An axis of the same name keeps its column.
        row = {**_after_warmup(timeline, None, spreads[None]), **queue_columns(measured), **row}
        flow_rows = [
            {**each, **_after_warmup(timeline, number, spreads[number])}
            for number, each in enumerate(flow_rows)
        ]
        remarks = replace(remarks, notes=[*remarks.notes, *delays.notes(trial.setup, spreads)])
        details = details_of(measured, spreads)
    result = TrialResult(
        *(trial.number, trial.cell, trial.labels, status, reason),
        *(goodput_bps, received_bytes, row, flow_rows),
        interface_rows=list(interface_rows(measured)) if measured else [],
        faults=faults,
        conditions=harm.conditions(trial),
        remarks=replace(
            remarks,
            outdated=notes.outdated(manifest, measured),
            notes=[*dict.fromkeys(notes.notes(manifest, measured)), *remarks.notes],
        ),
    )
    return Analysed(with_metrics(result, timeline, plugins), intervals, details)


def _after_warmup(timeline: Timeline, flow: int | None, found: delays.Delays) -> Row:
    flows = timeline.tested.values() if flow is None else [timeline.flows[flow]]
    state = {} if flow is None else timeline.flows[flow].sender_state(timeline.warmup_s)
    return {"steady_goodput_bps": timeline.steady_goodput_bps(flows), **found.columns, **state}


def by_column(rows: list[Row]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def spoiled_in(run: RunAccount | None, folder: TrialFolder, error: damage.DamageError) -> Analysed:
    """For a trial that cannot say what it is. Raises InputError if its run cannot either."""
    if run is None or folder.number is None:
        raise InputError(f"{folder.path}: {error}") from None
    return spoiled(run.place(folder.number), run.record.testbed, [str(error)])


def spoiled(place: Place, testbed: str, found: list[str]) -> Analysed:
    """For a trial of which nothing is known but its place."""
    number, reason = place.number, damage.reason(found)
    row: Row = {
        **dict.fromkeys(FIXED_COLUMNS),
        "trial": number,
        "repetition": place.repetition,
        **place.values,
        "testbed": testbed,
        "kernel": "",
        "notes": "",
        "status": "failed",
        "reason": reason,
    }
    result = TrialResult(
        *(number, place.cell, place.labels, "failed", reason, None, None, row, []),
        has_manifest=False,
    )
    return Analysed(result, {})


def _kernels(folder: TrialFolder, manifest: Manifest) -> str:
    releases = []
    for host in manifest.trial.setup.endpoints:
        with suppress(OSError):
            releases.append(kernel_release(folder.raw(host)))
    return " ".join(dict.fromkeys(releases))
