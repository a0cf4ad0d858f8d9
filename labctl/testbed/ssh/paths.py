"""What is done about real paths between trials: measuring them bare, and asking a person."""

from collections.abc import Iterable, Mapping

from labctl.display.progress import Bar
from labctl.errors import LabctlError
from labctl.plan.trial import Link, Setup
from labctl.remote.host import Remote
from labctl.remote.survey import HostSurvey
from labctl.spec.inventory import Inventory
from labctl.testbed.ssh import lab


class Paths:
    """Both of its tables are by the inventory's name for a path."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self.bare_rtts_s: dict[str | None, float] = {}
        self.set_by_hand: dict[str | None, str] = {}

    def set_for(
        self,
        setups: Iterable[Setup],
        remotes: Mapping[str, Remote],
        surveys: Mapping[str, HostSurvey],
        bar: Bar,
    ) -> None:
        for setup in setups:
            for own in setup.by_link:
                if own.flows and own.link.name not in self.bare_rtts_s:
                    self.bare_rtts_s[own.link.name] = self._bare_rtt_s(own, remotes, surveys, bar)
            topology = lab.topology_of(self._inventory, surveys, setup, self.bare_rtts_s)
            for link, wired in zip(setup.links, topology.by_link, strict=True):
                self._ask(link.name, link.at_mtu(wired.mtu), wired.bare_rtt_s, bar)

    def _bare_rtt_s(
        self, own: Setup, remotes: Mapping[str, Remote], surveys: Mapping[str, HostSurvey], bar: Bar
    ) -> float:
        emulation = lab.emulation_of(lab.named_path(self._inventory, own), surveys)
        if emulation.host and (reset := emulation.driver.reset(emulation)):
            remotes[emulation.host].ask(f"cd / && {reset} </dev/null")
        self._ask(own.link.name, None, 0, bar)
        flow = own.flows[0]
        _, address = lab.end_of(self._inventory, own, flow.receiver)
        rtt_s = lab.idle_rtt_s(remotes[flow.sender], address)
        if rtt_s is None:
            raise LabctlError(f"{flow.sender} gets no reply from {address}; run: labctl doctor")
        return rtt_s

    def _ask(self, name: str | None, link: Link | None, bare_rtt_s: float, bar: Bar) -> None:
        setting = self._inventory.path_called(name).driver.instructions(link, bare_rtt_s)
        if setting and self.set_by_hand.get(name) != setting:
            bar.confirm(f"Set the emulator of the path '{name}' to {setting}.")
            self.set_by_hand[name] = setting
