"""One trial's folder: its manifest, and each host's scripts and raw output."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import model_validator

from labctl.plan.expected import Expected
from labctl.plan.trial import Setup, Trial
from labctl.spec.topology import Topology
from labctl.spec.validation import Model
from labctl.store.durable import write_file

PHASES = ("prepare", "probe", "arm", "go", "collect", "restore")
PLUGINS_FILE = "plugins.json"
_BEFORE_TRAFFIC = PHASES[: PHASES.index("go")]


class AddedPart(Model):
    """A plug-in's part that a trial was made or judged with."""

    kind: str
    name: str
    plugin: str
    digest: str


class Manifest(Model):
    testbed: str
    trial: Trial
    topology: Topology
    timeouts_s: dict[str, int]
    """By phase."""
    expected: list[Expected | None] = []
    """By link. Format 1 has none, nor `checks`."""
    checks: list[str] = []
    """Those that judge it. One that is written later does not."""
    added_parts: list[AddedPart] = []

    @model_validator(mode="after")
    def _says_what_was_expected(self) -> "Manifest":
        if self.trial.method > 1 and len(self.expected) != len(self.trial.setup.links):
            raise ValueError("it lacks what was expected of each link")
        return self

    @property
    def lifetime_s(self) -> int:
        """After which a program that was started for the trial ends by itself."""
        return sum(self.timeouts_s[phase] for phase in ("arm", "go", "collect"))

    @property
    def links(self) -> list[tuple[Setup, Topology]]:
        """Each link's own setup and topology."""
        return list(zip(self.trial.setup.by_link, self.topology.by_link, strict=True))

    @property
    def hosts(self) -> list[str]:
        return list(dict.fromkeys([*self.trial.setup.endpoints, *self.topology.emulator_hosts]))


class Clock(Model):
    """A host's clock against the controller's."""

    offset_ns: int
    error_ns: int


class Outcome(Model):
    """What only the testbed can know."""

    failure: str | None = None
    is_repeatable: bool = False
    """Whether the failure is the trial's own, so that another attempt would fail too."""
    started: str = ""
    wall_s: float = 0.0
    clocks: dict[str, Clock] = {}
    phase_wall_s: dict[str, float] = {}
    worker: str = ""
    """The machine of a cluster that ran it."""
    sealed: bool = False
    """Whether the trial was stored with checksums."""


@dataclass(frozen=True)
class TrialFolder:
    path: Path

    @property
    def number(self) -> int | None:
        """As its name says: that of a trial, or of an attempt at it."""
        digits = re.match(r"[0-9]+", self.path.name)
        return int(digits[0]) if digits else None

    def host(self, name: str) -> Path:
        return self.path / "hosts" / name

    def raw(self, host: str) -> Path:
        return self.host(host) / "raw"

    def write_manifest(self, manifest: Manifest) -> None:
        write_file(self.path / "manifest.json", manifest.model_dump_json(indent=1).encode())

    def read_manifest(self) -> Manifest:
        return Manifest.model_validate_json((self.path / "manifest.json").read_bytes())

    def write_outcome(self, outcome: Outcome) -> None:
        write_file(self.path / "outcome.json", outcome.model_dump_json(indent=1).encode())

    def read_outcome(self) -> Outcome:
        return Outcome.model_validate_json((self.path / "outcome.json").read_bytes())

    def failed_in_set_up(self) -> bool:
        """Whether the testbed broke down, or no traffic was started. No figure enters into it."""
        try:
            if self.read_outcome().is_repeatable:
                return False
            hosts = self.read_manifest().hosts
            if self.read_outcome().failure is not None or any(map(self._rebooted, hosts)):
                return True
            return any(
                not status.exists() or status.read_bytes().strip() != b"0"
                for host in hosts
                for status in (self.raw(host) / f"{phase}.status" for phase in _BEFORE_TRAFFIC)
            )
        except (OSError, ValueError):  # damaged since, which is for a person to look at
            return False

    def _rebooted(self, host: str) -> bool:
        """One that is soon back raises no error. These files begin with its boot's id."""
        files = self.raw(host).glob("carrier-*")
        return len({boot for file in files for boot in file.read_bytes().split()[:1]}) > 1
