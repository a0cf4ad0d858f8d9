"""Reset a host through ipmitool."""

import os
import subprocess
from dataclasses import dataclass

from labctl.errors import LabctlError
from labctl.provision.power.cures import login_cure
from labctl.spec.lab_variables import Bmc

_TIMEOUT_S = 60
_SILENT = (
    "check its address, and turn IPMI over LAN on (on an iDRAC: racadm set iDRAC.IPMILan.Enable 1)"
)


@dataclass(frozen=True)
class Ipmi:
    bmc: Bmc

    def state(self) -> str:
        return self._power("status").rpartition(" ")[2]

    def reset(self) -> str:
        # A host that is off refuses `reset`, and some BMCs have only `cycle`.
        if self.state() == "off":
            action = "on"
            self._power(action)
        else:
            try:
                self._power(action := "reset")
            except LabctlError:
                self._power(action := "cycle")
        return f"reset through IPMI (power {action})"

    def _power(self, action: str) -> str:
        host, port = self.bmc.url.hostname or "", self.bmc.url.port or 623
        command = ["ipmitool", "-v", "-I", "lanplus", "-H", host, "-p", str(port)]
        command += ["-U", self.bmc.user, "-E"]
        if self.bmc.cipher_suite is not None:
            command += ["-C", str(self.bmc.cipher_suite)]
        password = self.bmc.password.get_secret_value()
        try:
            done = subprocess.run(
                [*command, "chassis", "power", action],
                env=os.environ | {"IPMITOOL_PASSWORD": password, "IPMI_PASSWORD": password},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=_TIMEOUT_S,
            )
        except FileNotFoundError:
            raise LabctlError("ipmitool is missing; run: sudo apt-get install ipmitool") from None
        except subprocess.TimeoutExpired:
            raise LabctlError(f"the BMC {self.bmc.address} does not answer; {_SILENT}") from None
        if done.returncode:
            said, cure = self._explain(done.stderr)
            raise LabctlError(
                f"'power {action}' failed at the BMC {self.bmc.address} ({said}); {cure}"
            )
        return done.stdout.strip()

    def _explain(self, errors: str) -> tuple[str, str]:
        """The line that tells, and its cure. The last line is the same for most causes."""
        cures = {
            "HMAC is invalid": login_cure(self.bmc),
            "unauthorized name": login_cure(self.bmc),
            "password is longer": "IPMI takes at most 20 bytes, so set a shorter one",
            "privilege": "make its user an administrator for IPMI over LAN",
            "open session response": "give it another cipher_suite, usually 3 or 17",
            "Address lookup": "check its address",
            "Get Auth Capabilities error": f"it does not answer; {_SILENT}",
        }
        lines = errors.strip().splitlines() or [""]
        for sign, cure in cures.items():
            for line in lines:
                if sign.lower() in line.lower():
                    return line.strip("> ."), cure
        return lines[-1], "check its user, password and cipher_suite, and that IPMI over LAN is on"
