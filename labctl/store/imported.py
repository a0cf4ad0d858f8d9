"""How an imported trial is stored: as a pointer to one test of a log in the run's folder."""

from typing import Literal

from pydantic import Field

from labctl.spec.validation import Model
from labctl.store.trial_folder import TrialFolder

TESTBED = "imported"
SOURCE_FILE = "source.json"
LOGS_FOLDER = "logs"


class ImportedSource(Model):
    """source.json, which stands where a trial that was run has its manifest."""

    trial: int
    cell: int
    repetition: int
    labels: dict[str, str]
    log: str = Field(pattern=r"^[^/\x00]+$")
    """Its name in the run's folder of logs."""
    test: int = Field(ge=1)
    side: Literal["sender", "receiver"] | None = None
    """--side."""


def is_imported(folder: TrialFolder) -> bool:
    return (folder.path / SOURCE_FILE).exists()
