"""The guests' BMC: sushy-tools' Redfish service, with its power switch wired to QEMU.

Usage, in the rig's folder: redfish.py PORT GUEST...
"""

import json
import socket
import sys
import uuid
from pathlib import Path

import bcrypt
from sushy_tools.emulator.main import app
from sushy_tools.emulator.resources.systems import fakedriver
from sushy_tools.error import NotSupportedError

# A guest that is off is a paused one. The reset comes last, since it may end QEMU.
SWITCHES = {
    "ForceRestart": ["cont", "system_reset"],
    "ForceOff": ["stop"],
    "On": ["cont", "system_reset"],
}


def ask_qemu(guest, *commands):
    with socket.socket(socket.AF_UNIX) as monitor:
        monitor.connect(f"{guest}.qmp")
        replies = map(json.loads, monitor.makefile())
        for command in ("qmp_capabilities", *commands):
            monitor.sendall(json.dumps({"execute": command}).encode())
            reply = next(reply for reply in replies if reply.keys() & {"return", "error"})
        return reply["return"]


class QemuDriver(fakedriver.FakeDriver):
    def get_power_state(self, identity):
        return "On" if ask_qemu(self.name(identity), "query-status")["running"] else "Off"

    def set_power_state(self, identity, state):
        if state not in SWITCHES:
            raise NotSupportedError(f"{state} is not supported")
        if state != self.get_power_state(identity):
            ask_qemu(self.name(identity), *SWITCHES[state])


def system_id(guest):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, f"{guest}.invalid"))


def main(port, *guests):
    digest = bcrypt.hashpw(Path("bmc-password").read_bytes().strip(), bcrypt.gensalt(4))
    Path("bmc-users").write_text(f"root:{digest.decode()}\n")
    for guest in guests:
        Path(f"{guest}.system").write_text(system_id(guest))
    fakedriver.FakeDriver = QemuDriver
    app.configure(
        extra_config={
            "SUSHY_EMULATOR_FAKE_DRIVER": True,
            "SUSHY_EMULATOR_FAKE_SYSTEMS": [
                {"uuid": system_id(guest), "name": guest, "nics": []} for guest in guests
            ],
            "SUSHY_EMULATOR_AUTH_FILE": "bmc-users",
            "SUSHY_EMULATOR_STATE_DIR": str(Path("bmc-state").resolve()),
        }
    )
    app.run("127.0.0.1", int(port), ssl_context=("bmc.crt", "bmc.key"))


if __name__ == "__main__":
    main(*sys.argv[1:])
