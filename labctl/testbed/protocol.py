"""The shape that every testbed has."""

from typing import Protocol

from labctl.plan.trial import Setup
from labctl.spec.topology import Topology
from labctl.store.trial_folder import Manifest, Outcome, TrialFolder


class Testbed(Protocol):
    name: str

    def topology(self, setup: Setup) -> Topology: ...

    def run(self, folder: TrialFolder, manifest: Manifest) -> Outcome:
        """Take a bundle through its phases, leaving the raw files in it."""

    def cancel(self) -> None:
        """Make every `run`, now and later, raise CancelledError soon."""
