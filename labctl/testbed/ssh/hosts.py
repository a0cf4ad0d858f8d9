"""Real hosts as a Testbed."""

import math
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from labctl.emulators.shell import command
from labctl.plan.estimate import disk_bytes
from labctl.plan.trial import Setup
from labctl.spec.topology import Topology
from labctl.store.trial_folder import Clock, Manifest, Outcome, TrialFolder
from labctl.testbed.ssh import transfer
from labctl.testbed.ssh.clock import measure_clock
from labctl.testbed.ssh.lease import Lease
from labctl.testbed.ssh.remote import HostError, Remote, on_each

_LEAST_LEAD_S = 0.2
_ANSWER_SLACK_S = 15

T = TypeVar("T")


class SshTestbed:
    name = "ssh"

    def __init__(
        self, remotes: Mapping[str, Remote], lease: Lease, topology: Callable[[Setup], Topology]
    ) -> None:
        self._remotes, self._lease, self._topology = remotes, lease, topology
        self._cancelled = threading.Event()

    def topology(self, setup: Setup) -> Topology:
        return self._topology(setup)

    def run(self, folder: TrialFolder, manifest: Manifest) -> Outcome:
        """Raises HostError if the trial cannot begin, as then no other could either."""
        remotes = [self._remotes[name] for name in manifest.hosts]
        trial = _Trial(remotes, self._lease, folder, manifest, self._cancelled)
        trial.deploy()
        failures = []
        for step in (trial.measure, trial.collect, trial.restore, trial.fetch):
            try:
                step()
            except HostError as error:
                failures.append(str(error))
                trial.leave_out(error.hosts)
        failure = failures[0].replace("\n", "; ") if failures else None
        return Outcome(failure=failure, clocks=trial.clocks, phase_wall_s=trial.wall_s)

    def cancel(self) -> None:
        self._cancelled.set()


class _Trial:
    def __init__(
        self,
        remotes: list[Remote],
        lease: Lease,
        folder: TrialFolder,
        manifest: Manifest,
        cancelled: threading.Event,
    ) -> None:
        self._remotes, self._lease, self._cancelled = remotes, lease, cancelled
        self._folder, self._manifest = folder, manifest
        self.clocks: dict[str, Clock] = {}
        self.wall_s: dict[str, float] = {}

    def deploy(self) -> None:
        identity = f"id-{secrets.token_hex(4)}"
        kilobytes = math.ceil(disk_bytes(self._manifest.trial) / 1024)

        def send(remote: Remote) -> None:
            needed = kilobytes if remote.name in self._manifest.trial.setup.senders else 1024
            bundle = transfer.packed(self._folder.host(remote.name))
            remote.call(
                "deploy", identity, needed, bundle, timeout_s=150, cancelled=self._cancelled
            )

        self._timed("deploy", send)

    def measure(self) -> None:
        if not all(map(self._phase, ("prepare", "probe", "arm"))):
            return
        self.clocks = self._timed("clocks", measure_clock)
        # On a slow host, `go` takes a few times as long as `arm` did to get ready.
        lead_s = _LEAST_LEAD_S + 3 * self.wall_s["arm"] + self.wall_s["clocks"]
        self._phase("go", start_ns=time.time_ns() + round(lead_s * 1e9))

    def collect(self) -> None:
        self._phase("collect")

    def restore(self) -> None:
        self._phase("restore")

    def fetch(self) -> None:
        def receive(remote: Remote) -> None:
            transfer.fetch_raw_files(remote, self._folder.raw(remote.name), self._cancelled)

        self._timed("fetch", receive)

    def leave_out(self, hosts: set[str]) -> None:
        """So that the remaining steps do not each wait for a host that is gone."""
        self._remotes = [remote for remote in self._remotes if remote.name not in hosts]

    def _phase(self, phase: str, start_ns: int | None = None) -> bool:
        timeout_s = self._manifest.timeouts_s[phase]

        def run(remote: Remote) -> bool:
            script = command("run_phase", phase, timeout_s)
            patience_s = remote.host.lab.lease_s
            if start_ns is not None:
                # The lease must outlast the trial, even if we are out of touch until its end.
                duration_s = self._manifest.trial.lead_s + self._manifest.trial.setup.duration_s
                patience_s += duration_s
                own_start_ns = start_ns + self.clocks[remote.name].offset_ns
                extension = self._lease.extension(remote, duration_s)
                script = f"(enter_lease && {extension}) && {script} {own_start_ns}"
            answer = remote.ask(
                script,
                timeout_s=timeout_s + _ANSWER_SLACK_S,
                patience_s=patience_s,
                cancelled=self._cancelled,
            )
            return answer.endswith("status 0\n")

        return all(self._timed(phase, run).values())

    def _timed(self, step: str, action: Callable[[Remote], T]) -> dict[str, T]:
        began = time.monotonic()
        answers = on_each(self._remotes, action)
        self.wall_s[step] = round(time.monotonic() - began, 3)
        return answers
