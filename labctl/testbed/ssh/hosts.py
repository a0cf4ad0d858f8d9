"""Real hosts as a Testbed."""

import math
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from labctl.plan.estimate import disk_bytes
from labctl.plan.trial import Setup
from labctl.remote.host import HostError, Remote, on_each
from labctl.remote.lease import Lease
from labctl.shell import command
from labctl.spec.topology import Topology
from labctl.store.trial_folder import Clock, Manifest, Outcome, TrialFolder
from labctl.testbed.ssh import transfer
from labctl.testbed.ssh.clock import measure_clock

_LEAST_LAUNCH_S = 0.1
_ANSWER_SLACK_S = 15

T = TypeVar("T")


class SshTestbed:
    name = "ssh"

    def __init__(
        self, remotes: Mapping[str, Remote], lease: Lease, topology: Callable[[Setup], Topology]
    ) -> None:
        self._remotes, self._lease, self._topology = remotes, lease, topology
        self._cancelled = threading.Event()
        self._launch_s: float | None = None

    def topology(self, setup: Setup) -> Topology:
        return self._topology(setup).model_copy(update={"launch_s": self._launch_s})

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
        if "arm" in trial.wall_s:
            self._launch_s = round(max(_LEAST_LAUNCH_S, 1.5 * trial.response_s), 3)
        failure = failures[0].replace("\n", "; ") if failures else None
        return Outcome(failure=failure, clocks=trial.clocks, phase_wall_s=trial.wall_s)

    def rehearse(self, folder: TrialFolder, manifest: Manifest) -> dict[str, str]:
        """Set a trial up and take it down again. Returns the complaint of each host that failed."""
        remotes = [self._remotes[name] for name in manifest.hosts]
        trial = _Trial(remotes, self._lease, folder, manifest, self._cancelled)
        for step in (trial.deploy, trial.set_up, trial.restore, trial.fetch):
            step()
        return {
            host: _last_words(status.with_suffix(".log")) or f"{status.stem} failed"
            for host in manifest.hosts
            for status in folder.raw(host).glob("*.status")
            if status.read_text().strip() != "0"
        }

    def cancel(self) -> None:
        self._cancelled.set()


def _last_words(log: Path) -> str:
    return log.read_text(errors="replace").strip().rpartition("\n")[2]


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

    def set_up(self) -> bool:
        return all(map(self._phase, ("prepare", "probe", "arm")))

    def measure(self) -> None:
        if not self.set_up():
            return
        self.clocks = self._timed("clocks", measure_clock)
        lead_s = self.response_s
        if not self._manifest.trial.lead_s:  # then nothing else allows for starting the programs
            lead_s = _LEAST_LAUNCH_S + 3 * self.response_s + self.wall_s["clocks"]
        self._phase("go", start_ns=time.time_ns() + round(lead_s * 1e9))

    @property
    def response_s(self) -> float:
        """How long the hosts take to act on a request. `arm` may also have waited for tcpdump."""
        return min(self.wall_s["arm"], 2 * self.wall_s["deploy"])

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
