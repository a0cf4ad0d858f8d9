"""A trial's rows in the tables of trials, flows and intervals."""

from collections.abc import Iterable
from contextlib import suppress

from labctl.errors import InputError
from labctl.importing import trial as imported
from labctl.instruments.host import kernel_release
from labctl.measure import damage, unsealed
from labctl.measure.checks import capacity, host_checks, nic_checks
from labctl.measure.checks.flow_checks import faults
from labctl.measure.flow_row import FLOW_COLUMNS as FLOW_COLUMNS
from labctl.measure.flow_row import flow_row
from labctl.measure.interface_row import INTERFACE_COLUMNS, interface_rows
from labctl.measure.measurement import Measurement
from labctl.measure.notes import notes
from labctl.measure.place import Place, RunAccount, account_of
from labctl.measure.reading import MISREADINGS, NO_SENSE, try_to_measure
from labctl.measure.trial_result import NOT_CHECKED
from labctl.measure.trial_result import TrialResult as TrialResult
from labctl.spec.matrix import FIXED_COLUMNS
from labctl.store.csv_table import CsvTable, Row
from labctl.store.run_folder import RunFolder, RunRecord
from labctl.store.seal import Seal
from labctl.store.trial_folder import Manifest, TrialFolder
from labctl.traffic.figures import Interval

INTERVAL_COLUMNS = ("trial", "flow", *Interval._fields)


def trial_columns(record: RunRecord) -> list[str]:
    trial, repetition, *others = FIXED_COLUMNS
    return [trial, repetition, *record.axes, *others]


def analyse(folder: TrialFolder) -> tuple[TrialResult, list[Row]]:
    """A trial's result, and its rows of intervals, which are many."""
    run = account_of(folder)
    try:
        seal = damage.read_seal(folder)
        if imported.is_imported(folder) or (run and run.record.testbed == imported.TESTBED):
            return _analyse_imported(folder, seal, run)
        manifest = damage.trusted_manifest(folder, seal, run)
    except damage.DamageError as error:
        if run is None or folder.number is None:
            raise InputError(f"{folder.path}: {error}") from None
        return _spoiled(run.place(folder.number), run.record.testbed, [str(error)]), []
    measured = _measure_whole(folder, manifest, seal)
    if isinstance(measured, str):
        return _rows(folder, manifest, None, measured, [])
    remarks = [] if seal else list(unsealed.doubts(folder, measured))
    unmade = [*host_checks.unmade(measured), *nic_checks.unmade(measured)]
    if capacity.cannot_be_checked(measured):
        unmade.append("capacity")
    if run and not seal and run.plan(manifest) is None:
        unmade.append("the manifest's setup")
    if unmade:
        remarks.append(f"{NOT_CHECKED}{', '.join(unmade)}")
    try:
        return _rows(folder, manifest, measured, None, remarks)
    except MISREADINGS:
        unfit = f"the files in hosts/ do not fit {damage.MANIFEST}, or one another"
        return _rows(folder, manifest, None, damage.reason([unfit]), [])


class DerivedTables:
    """trials.csv, flows.csv and interfaces.csv."""

    def __init__(self, run: RunFolder) -> None:
        self._trials = CsvTable(run.path / "trials.csv", trial_columns(run.record))
        self._flows = CsvTable(run.path / "flows.csv", FLOW_COLUMNS)
        self._interfaces = CsvTable(run.path / "interfaces.csv", INTERFACE_COLUMNS)

    def append(self, result: TrialResult) -> None:
        self._flows.append(result.flow_rows)
        self._interfaces.append(result.interface_rows)
        self._trials.append([result.row])

    def replace(self, results: Iterable[TrialResult]) -> None:
        in_order = sorted(results, key=lambda result: result.number)
        self._flows.replace(row for result in in_order for row in result.flow_rows)
        self._interfaces.replace(row for result in in_order for row in result.interface_rows)
        self._trials.replace(result.row for result in in_order)


def _analyse_imported(
    folder: TrialFolder, seal: Seal | None, run: RunAccount | None
) -> tuple[TrialResult, list[Row]]:
    source = damage.trusted_source(folder, seal, run)
    if seal and (found := list(seal.faults(folder))):
        place = Place(
            source.trial, source.cell, source.repetition, source.labels, {**source.labels}
        )
        return _spoiled(place, imported.TESTBED, found), []
    return imported.analyse(folder)


def _measure_whole(folder: TrialFolder, manifest: Manifest, seal: Seal | None) -> Measurement | str:
    """The measurement, if all its files are whole; or else why there is none."""
    if fault := damage.outcome_fault(folder, seal):
        return damage.reason([fault])
    if seal:
        found = list(seal.faults(folder))
        return damage.reason(found) if found else try_to_measure(folder, manifest)
    measured = try_to_measure(folder, manifest)
    if not isinstance(measured, str):
        found = unsealed.faults(folder, manifest, measured)
        return damage.reason(found) if found else measured
    # Without checksums, a tool that died looks like a file that was cut: say both.
    found = unsealed.faults(folder, manifest, None)
    if found and measured.startswith(NO_SENSE):
        return damage.reason(found)
    return "; ".join(dict.fromkeys([measured, *found]))


def _spoiled(place: Place, testbed: str, found: list[str]) -> TrialResult:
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
    return TrialResult(
        *(number, place.cell, place.labels, "failed", reason, None, None, row, []),
        has_manifest=False,
    )


def _rows(
    folder: TrialFolder,
    manifest: Manifest,
    measured: Measurement | None,
    failure: str | None,
    remarks: list[str],
) -> tuple[TrialResult, list[Row]]:
    trial = manifest.trial
    status, reason = _judge(measured) if measured else ("failed", failure or "")
    goodput_bps = round(measured.goodput_bps) if measured else None
    received_bytes = measured.received_bytes if measured else None
    row: Row = {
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
        "notes": " | ".join([*notes(manifest, measured), *remarks]),
    }
    flow_rows = [flow_row(trial, flow, measured) for flow in trial.setup.flows]
    intervals: list[Row] = [
        {"trial": trial.number, "flow": each.flow.index, **interval._asdict()}
        for each in (measured.flows if measured else [])
        for interval in each.intervals
    ]
    result = TrialResult(
        *(trial.number, trial.cell, trial.labels, status, reason),
        *(goodput_bps, received_bytes, row, flow_rows),
        interface_rows=list(interface_rows(measured)) if measured else [],
    )
    return result, intervals


def _judge(measured: Measurement) -> tuple[str, str]:
    found, waived = faults(measured), measured.manifest.trial.setup.waive
    reason = " | ".join(
        f"{name}{' (waived)' * (name in waived)}: {text}" for name, text in found.items()
    )
    return "invalid" if found.keys() - waived else "ok", reason


def _kernels(folder: TrialFolder, manifest: Manifest) -> str:
    releases = []
    for host in manifest.trial.setup.endpoints:
        with suppress(OSError):
            releases.append(kernel_release(folder.raw(host)))
    return " ".join(dict.fromkeys(releases))
