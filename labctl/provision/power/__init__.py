"""Ways to reset a host that does not answer."""

from collections.abc import Callable
from typing import Protocol

from labctl.locations import from_folder
from labctl.provision.power.ipmi import Ipmi
from labctl.provision.power.manual import ManualPower
from labctl.provision.power.redfish import Redfish
from labctl.spec.inventory import Inventory


class PowerControl(Protocol):
    def reset(self) -> str:
        """Make the host boot, whatever its state, and say how: 'reset through ...'."""


def power_control(inventory: Inventory, host: str, say: Callable[[str], None]) -> PowerControl:
    return _bmc(inventory, host) or ManualPower(host, say)


def power_state(inventory: Inventory, host: str) -> str | None:
    """What the host's BMC says, such as 'on' or 'off', or None without one. It only reads.

    Raises LabctlError, with a cure, where a reset would fail to reach the BMC or to log in.
    """
    bmc = _bmc(inventory, host)
    return bmc.state() if bmc else None


def _bmc(inventory: Inventory, host: str) -> Ipmi | Redfish | None:
    bmc = inventory.hosts[host].lab.bmc
    if bmc is None or bmc.kind == "manual":
        return None
    if bmc.kind == "ipmi":
        return Ipmi(bmc)
    return Redfish(bmc, from_folder(inventory.path.parent, bmc.ca_file) if bmc.ca_file else None)
