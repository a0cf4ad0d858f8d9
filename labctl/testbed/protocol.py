"""The shape that every testbed has."""

from dataclasses import dataclass
from typing import Protocol

from labctl.plan.trial import Setup, Trial
from labctl.spec.topology import Topology
from labctl.store.trial_folder import Manifest, TrialFolder


class CancelledError(Exception):
    """The trial was cut short on request, and is not to be kept."""


@dataclass(frozen=True)
class Survey:
    """What a kernel says of itself."""

    release: str
    algorithms: frozenset[str]
    sysctls: frozenset[str]


class Testbed(Protocol):
    name: str

    def topology(self, setup: Setup) -> Topology: ...

    def wall_time_s(self, trial: Trial) -> float:
        """An estimate."""

    def run(self, folder: TrialFolder, manifest: Manifest) -> str | None:
        """Take a bundle through its phases, leaving the raw files in it.

        Returns why the testbed itself failed, if it did. May be called from several threads.
        """

    def cancel(self) -> None:
        """Make every `run`, now and later, raise CancelledError soon."""
