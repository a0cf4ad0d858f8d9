"""Whether a stored trial is what was stored, and the reason that it gets if it is not."""

from collections.abc import Iterable

from labctl.measure.place import RunAccount
from labctl.store.imported import SOURCE_FILE, ImportedSource
from labctl.store.seal import SEAL_FILE, Seal, is_sealed
from labctl.store.trial_folder import Manifest, TrialFolder

MANIFEST, OUTCOME = "manifest.json", "outcome.json"
_MOST_NAMED = 4


class DamageError(Exception):
    """What is wrong with one of a trial's files, which it names."""


def reason(faults: Iterable[str]) -> str:
    found = list(dict.fromkeys(faults))
    more = [f"and {len(found) - _MOST_NAMED} more"] if len(found) > _MOST_NAMED else []
    return "; ".join([*found[:_MOST_NAMED], *more, "restore it from a copy, or repeat the trial"])


def read_seal(folder: TrialFolder) -> Seal | None:
    """None for a trial that was stored without one."""
    try:
        return Seal.read(folder) if is_sealed(folder) else None
    except (OSError, ValueError) as error:
        raise _unreadable(SEAL_FILE, error) from None


def trusted_manifest(folder: TrialFolder, seal: Seal | None, run: RunAccount | None) -> Manifest:
    try:
        manifest = folder.read_manifest()
    except (OSError, ValueError) as error:
        raise _unreadable(MANIFEST, error) from None
    _require_own(folder, seal, run, MANIFEST, manifest.trial.number, manifest.trial.labels)
    if run and not seal and (keys := list(run.contradictions(manifest))):
        raise DamageError(f"{MANIFEST} contradicts its run in {', '.join(keys[:_MOST_NAMED])}")
    return manifest


def trusted_source(
    folder: TrialFolder, seal: Seal | None, run: RunAccount | None
) -> ImportedSource:
    """An imported trial has this in place of a manifest."""
    try:
        source = ImportedSource.model_validate_json((folder.path / SOURCE_FILE).read_bytes())
    except (OSError, ValueError) as error:
        raise _unreadable(SOURCE_FILE, error) from None
    _require_own(folder, seal, run, SOURCE_FILE, source.trial, source.labels)
    return source


def _require_own(
    folder: TrialFolder,
    seal: Seal | None,
    run: RunAccount | None,
    name: str,
    number: int,
    labels: dict[str, str],
) -> None:
    """That the file `name`, which states this number and these labels, belongs in this folder."""
    if run and number != folder.number:
        raise DamageError(f"{name} is that of trial {number}")
    if seal and (fault := seal.fault(folder, name)):
        raise DamageError(fault)
    if run and seal and seal.run != run.record.identity:
        raise DamageError(f"{name} and {SEAL_FILE} are of another run")
    if run and not run.has_labels(labels):
        raise DamageError(f"{name} contradicts its run in labels")


def outcome_fault(folder: TrialFolder, seal: Seal | None) -> str | None:
    try:
        outcome = folder.read_outcome()
    except (OSError, ValueError) as error:
        return str(_unreadable(OUTCOME, error))
    if outcome.sealed and not seal:
        return f"{SEAL_FILE} is missing"
    if seal:
        return seal.fault(folder, OUTCOME)
    return None if outcome.started or outcome.failure else f"{OUTCOME} is damaged"


def _unreadable(name: str, error: Exception) -> DamageError:
    if isinstance(error, FileNotFoundError):
        return DamageError(f"{name} is missing")
    if isinstance(error, OSError):
        return DamageError(f"cannot read {name}: {error.strerror}")
    return DamageError(f"{name} is damaged")
