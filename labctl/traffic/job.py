"""One flow of one trial, as its tool needs to know it."""

from dataclasses import dataclass

from labctl.plan.flow import Flow
from labctl.plan.trial import Setup
from labctl.shell import command
from labctl.store.trial_folder import Manifest

_MOST_MARGIN_S = 0.25


@dataclass(frozen=True)
class Job:
    manifest: Manifest
    flow: Flow
    pinned: str = ""
    """Shell that puts the program after it on the CPUs that were chosen for this host."""

    @property
    def setup(self) -> Setup:
        return self.manifest.trial.setup

    @property
    def source(self) -> str:
        """The sender's address."""
        return self.address(self.flow.sender)

    @property
    def target(self) -> str:
        """The receiver's."""
        return self.address(self.flow.receiver)

    @property
    def seconds(self) -> float:
        """For which the flow is measured."""
        return self.flow.last_s(self.setup.duration_s) - self.flow.start_s

    @property
    def margin_s(self) -> float:
        """By which the last sample may be late: no more than a program is slow to start."""
        return min(self.manifest.topology.launch_s or _MOST_MARGIN_S, _MOST_MARGIN_S)

    @property
    def rtt_s(self) -> float:
        """Of the idle path, when the flow starts."""
        place = self.flow.via[0]
        asked_s = self.setup.by_link[place].link_at(self.flow.start_s).rtt_s
        extra_s = self.setup.extra_rtt_s(self.flow.sender, self.flow.receiver)
        return self.manifest.topology.by_link[place].idle_rtt_s(asked_s) + extra_s

    def address(self, host: str) -> str:
        return self.manifest.topology.by_link[self.flow.via[0]].hosts[host].address

    def output(self, host: str) -> str:
        """The name of the raw file that gets what this end prints. Its errors get NAME.err."""
        return client_file(self.flow) if host == self.flow.sender else server_file(self.flow)

    def start(self, host: str, *words: str | float) -> str:
        """Shell that starts this end's program in the background, until the trial is over."""
        starting = command("start", self.output(host), self.manifest.lifetime_s)
        return f"{starting} {self.pinned}{command(*words)}"

    def script(self, text: str) -> str:
        """A client's command that runs `text` in Bash, where `await_start` waits for the flow's."""
        waiting = command("wait_until", round(self.flow.start_s * 1e9))
        whole = f". ./lib.sh; await_start() {{ {waiting}; }}; {text}"
        return f'env T0="$T0" {command("bash", "-c", whole)}'


def client_file(flow: Flow) -> str:
    return f"{flow.name}-client"


def server_file(flow: Flow) -> str:
    return f"{flow.name}-server"
