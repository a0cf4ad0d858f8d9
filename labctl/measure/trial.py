"""From the folder of a trial that was run to its result."""

from contextlib import suppress

from labctl.measure import damage, verdict
from labctl.measure.contributions import Contributions
from labctl.measure.format1 import unsealed
from labctl.measure.measurement import Measurement
from labctl.measure.place import account_of
from labctl.measure.reading import MISREADINGS, NO_SENSE, try_to_measure
from labctl.measure.rows import Analysed, analysed_as, spoiled_in
from labctl.measure.trial_result import Remarks
from labctl.store.seal import Seal
from labctl.store.trial_folder import PLUGINS_FILE, Manifest, TrialFolder


def analyse(folder: TrialFolder) -> Analysed:
    run = account_of(folder)
    try:
        seal = damage.read_seal(folder)
        manifest = damage.trusted_manifest(folder, seal, run)
    except damage.DamageError as error:
        return spoiled_in(run, folder, error)
    plugins = Contributions(folder, manifest.added_parts)
    measured = _measure_whole(folder, manifest, seal, plugins)
    if isinstance(measured, str):
        return analysed_as(folder, manifest, measured, Remarks(), plugins)
    doubts = [] if seal else list(unsealed.doubts(folder, measured))
    unchecked = list(verdict.unchecked(measured))
    if run and not seal and run.plan(manifest) is None:
        unchecked.append("the manifest's setup")
    try:
        return analysed_as(folder, manifest, measured, Remarks([], doubts, unchecked), plugins)
    except MISREADINGS:
        unfit = f"the files in hosts/ do not fit {damage.MANIFEST}, or one another"
        return analysed_as(folder, manifest, damage.reason([unfit]), Remarks(), plugins)


def keep_contributions(folder: TrialFolder, manifest: Manifest) -> None:
    """Of a trial that has just run, and is not yet sealed."""
    plugins = Contributions(folder, manifest.added_parts)
    _consult(plugins, folder, manifest)
    plugins.keep()


def keep_edited_contributions(folder: TrialFolder) -> None:
    """So that without its plug-ins a trial gives what its tables and report last did."""
    with suppress(*MISREADINGS, OSError):  # `analyse` will say so
        if (folder.path / PLUGINS_FILE).exists():
            manifest = folder.read_manifest()
            plugins = Contributions(folder, manifest.added_parts)
            if plugins.may_have_changed:
                _consult(plugins, folder, manifest)
                plugins.keep_changes()


def _consult(plugins: Contributions, folder: TrialFolder, manifest: Manifest) -> None:
    with suppress(*MISREADINGS):  # `analyse` will say so
        analysed_as(folder, manifest, try_to_measure(folder, manifest, plugins), Remarks(), plugins)


def _measure_whole(
    folder: TrialFolder, manifest: Manifest, seal: Seal | None, plugins: Contributions
) -> Measurement | str:
    """The measurement, if all its files are whole; or else why there is none."""
    if fault := damage.outcome_fault(folder, seal):
        return damage.reason([fault])
    if seal:
        found = list(seal.faults(folder))
        return damage.reason(found) if found else try_to_measure(folder, manifest, plugins)
    measured = try_to_measure(folder, manifest, plugins)
    if not isinstance(measured, str):
        found = unsealed.faults(folder, manifest, measured)
        return damage.reason(found) if found else measured
    # Without checksums, a tool that died looks like a file that was cut: say both.
    found = unsealed.faults(folder, manifest, None)
    if found and measured.startswith(NO_SENSE):
        return damage.reason(found)
    return "; ".join(dict.fromkeys([measured, *found]))
