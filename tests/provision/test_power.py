"""Power control, against sushy-tools, OpenIPMI's simulator and a stand-in for older iDRACs."""

import io
import json
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import bcrypt
import pytest
from support import ROOT, eventually, write

from labctl import LabctlError
from labctl.provision.power import power_control, power_state, redfish
from labctl.provision.power.ipmi import Ipmi
from labctl.provision.power.manual import ManualPower
from labctl.provision.power.redfish import Redfish
from labctl.spec.inventory import Inventory, InventoryHost, load_inventory
from labctl.spec.lab_variables import Bmc, HostVariables

PASSWORD = "s3cret{{x}}"
ON, OFF = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "12")


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def bmc(kind, address, **more):
    return Bmc(**{"kind": kind, "address": address, "user": "root", "password": PASSWORD, **more})


def state_of(bmc):
    host = InventoryHost("a", [], HostVariables(labctl_bmc=bmc), {})
    return power_state(Inventory(Path("hosts.yaml"), "ssh", hosts={"a": host}), "a")


@pytest.fixture(scope="module")
def sushy(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("sushy"), free_port()
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bmc.invalid -keyout key -out crt"
    subprocess.run(
        [*certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True
    )
    write(b"root:" + bcrypt.hashpw(PASSWORD.encode(), bcrypt.gensalt(4)), folder / "users")
    systems = [
        {"uuid": uuid, "name": state, "power_state": state, "nics": []}
        for uuid, state in ((ON, "On"), (OFF, "Off"))
    ]
    settings = {"FAKE_SYSTEMS": systems, "AUTH_FILE": "users", "STATE_DIR": str(folder)}
    write("".join(f"SUSHY_EMULATOR_{k} = {v!r}\n" for k, v in settings.items()), folder / "conf")
    command = [sys.executable, "-m", "sushy_tools.emulator.main", "--fake", "--config", "conf"]
    command += ["-i", "127.0.0.1", "-p", str(port), "--ssl-certificate", "crt", "--ssl-key", "key"]
    log = folder / "log"
    with log.open("w") as output, subprocess.Popen(command, cwd=folder, stderr=output) as service:
        try:
            eventually(lambda: "Running on" in log.read_text())
            yield f"127.0.0.1:{port}", folder
        finally:
            service.kill()


@pytest.mark.parametrize(("system", "how"), [(ON, "ForceRestart"), (OFF, "On")])
def test_redfish_restarts_a_host_or_turns_it_on(sushy, system, how):
    address, folder = sushy
    state = state_of(bmc("redfish", address, system=system, ca_file=str(folder / "crt")))
    assert state == {ON: "on", OFF: "off"}[system]
    assert f"{system}/Actions" not in (folder / "log").read_text()
    done = Redfish(bmc("redfish", address, system=system), folder / "crt").reset()
    assert done == f"reset through Redfish ({how})"
    assert f"{system}/Actions/ComputerSystem.Reset" in (folder / "log").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"system": ON}, "certificate .* is not trusted .* 'ca_file'"),
        ({"verify_tls": False}, f"has the systems {ON}, {OFF}; name one"),
        ({"verify_tls": False, "password": "s3cret?"}, "HTTP 401 .* check its user and password"),
        ({"verify_tls": False, "password": ""}, "HTTP 401 .* password in its labctl_bmc is empty"),
        ({"ca_file": "missing.pem"}, "cannot read a certificate from missing.pem"),
    ],
)
def test_redfish_names_the_cure_and_never_the_password(sushy, settings, message):
    with pytest.raises(LabctlError, match=message) as failure:
        state_of(bmc("redfish", sushy[0], **settings))
    assert "s3cret" not in str(failure.value)


@pytest.mark.parametrize(
    ("address", "host", "port"),
    [
        ("bmc1.invalid", "bmc1.invalid", None),
        ("bmc1.invalid:6230", "bmc1.invalid", 6230),
        ("2001:db8::1", "2001:db8::1", None),
        ("[2001:db8::1]:6230", "2001:db8::1", 6230),
    ],
)
def test_forms_of_address(address, host, port):
    url = bmc("ipmi", address).url
    assert (url.hostname, url.port) == (host, port)


@pytest.mark.parametrize(
    ("kind", "address"),
    [
        ("ipmi", "https://bmc1.invalid"),
        ("ipmi", "192.0.2.1/24"),
        ("redfish", "bmc 1"),
        ("redfish", "bmc1.invalid:https"),
        ("redfish", "[2001:db8::1"),
        ("redfish", "htps://bmc1.invalid"),
    ],
)
def test_a_bad_address_is_refused_before_it_is_needed(kind, address):
    with pytest.raises(ValueError, match="'address' must be a host's name"):
        bmc(kind, address)


def test_redfish_reports_a_service_that_is_not_there():
    with pytest.raises(LabctlError, match=r"cannot reach the BMC 127\.0\.0\.1"):
        Redfish(bmc("redfish", f"127.0.0.1:{free_port()}")).reset()


class OldIdrac(BaseHTTPRequestHandler):
    """Not ready at first, slow to turn off, and unable to restart whatever it advertises."""

    SYSTEM = "/redfish/v1/Systems/System.Embedded.1"

    def do_GET(self):
        if self.path != self.SYSTEM:
            return self.reply(200, {"Members": [{"@odata.id": self.SYSTEM}]})
        if self.server.states[1:] and "ForceOff" in self.server.accepted:
            self.server.states.pop(0)
        action = {"target": "/reset", "ResetType@Redfish.AllowableValues": self.server.offered}
        system = {"PowerState": self.server.states[0], "Actions": {"#ComputerSystem.Reset": action}}
        return self.reply(200, system)

    def do_POST(self):
        kind = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["ResetType"]
        if not self.server.ready:
            self.server.ready = True
            return self.reply(400, {"MessageId": "IDRAC.1.6.SWC0700"})
        if kind not in ("On", "ForceOff") or (kind == "On" and self.server.states != ["Off"]):
            return self.reply(409, {})
        self.server.accepted.append(kind)
        return self.reply(204, None)

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(b"" if body is None else json.dumps(body).encode())


@pytest.mark.parametrize("advertised", [[], ["ForceRestart"]])
def test_redfish_falls_back_on_off_and_on(monkeypatch, advertised):
    monkeypatch.setattr(redfish, "_POLL_S", 0.01)
    with ThreadingHTTPServer(("127.0.0.1", 0), OldIdrac) as server:
        server.offered = ["On", "ForceOff", "GracefulRestart", *advertised]
        server.states, server.accepted, server.ready = ["On", "On", "On", "Off"], [], False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            done = Redfish(bmc("redfish", f"http://127.0.0.1:{server.server_port}")).reset()
        finally:
            server.shutdown()
    assert done == "reset through Redfish (ForceOff, then On)"
    assert server.accepted == ["ForceOff", "On"]


class FactoryIdrac(OldIdrac):
    """Refuses a name that it has not been told, and notes who was sent the password."""

    def parse_request(self):
        if not super().parse_request():
            return False
        name = self.headers["Host"].partition(":")[0]
        self.server.asked.append(self.command)
        if name not in self.server.names:
            self.send_error(400)
        return name in self.server.names


def certify(name, *more):
    command = f"openssl req -x509 -newkey ed25519 -nodes -keyout {name}.key -out {name}.pem"
    subprocess.run([*command.split(), "-subj", f"/CN={name}", *more], check=True)


@contextmanager
def factory_idrac(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(f"{certificate}.pem", f"{certificate}.key")
    with ThreadingHTTPServer(("127.0.0.1", 0), FactoryIdrac) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.offered, server.states, server.ready = ["On", "ForceOff"], ["On", "Off"], True
        server.names, server.asked, server.accepted = ["127.0.0.1"], [], []
        server.address = f"localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def test_the_shipped_example_resets_a_factory_idrac():
    certify("idrac-SVCTAG")
    example = (ROOT / "inventories/dell-netem.yaml").read_text()
    with factory_idrac("idrac-SVCTAG") as idrac:
        example = example.replace("idrac-{{ inventory_hostname }}.lab.invalid", idrac.address)
        inventory = load_inventory(str(write(example, "hosts.yaml")))
        assert power_control(inventory, "server", print).reset().startswith("reset through")
    assert idrac.accepted == ["ForceOff", "On"]


def test_the_cure_trusts_that_certificate_and_no_other():
    certify("idrac-SVCTAG")
    certify("another")
    with factory_idrac("idrac-SVCTAG") as idrac:
        with pytest.raises(LabctlError, match="is not trusted") as failure:
            state_of(bmc("redfish", idrac.address, ca_file="another.pem"))
        assert idrac.asked == []
        subprocess.run(str(failure.value).partition("'ca_file': ")[2], shell=True, check=True)
        assert state_of(bmc("redfish", idrac.address, ca_file="bmc.pem")) == "on"
    assert set(idrac.asked) == {"GET"}


def test_a_certificate_that_is_trusted_for_its_name_keeps_labctl_to_that_name():
    # From Python 3.13, each certificate must say rightly whether it may sign others.
    certify("authority", "-addext", "keyUsage=keyCertSign")
    signed = ("-CA", "authority.pem", "-CAkey", "authority.key")
    certify("localhost", *signed, "-addext", "basicConstraints=CA:FALSE")
    with factory_idrac("localhost") as idrac:
        settings = bmc("redfish", idrac.address, ca_file="authority.pem")
        with pytest.raises(LabctlError, match=r"webserver\.ManualDNSEntry localhost$"):
            state_of(settings)
        idrac.names.append("localhost")
        assert state_of(settings) == "on"


def test_without_a_bmc_there_is_no_state():
    assert [state_of(None), state_of(Bmc(kind="manual"))] == [None, None]


SIMULATOR = """\
name "bmc"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 {port}
  priv_limit admin
  allowed_auths_admin md5
  guid a123456789abcdefa123456789abcdef
endlan
chassis_control "./chassis"
user 2 true "root" "{password}" admin 10 md5
"""
CONTROLLER = """\
mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02 persist_sdr
mc_enable 0x20
"""
CHASSIS = (
    '#!/bin/sh\nif [ "$1" = get ]; then echo "power:$(cat power)"; else echo "$*" >>asked; fi\n'
)


@pytest.fixture
def ipmi_address():
    port = free_port(socket.SOCK_DGRAM)
    write(SIMULATOR.format(port=port, password=PASSWORD), "lan.conf")
    write(CONTROLLER, "commands")
    write(CHASSIS, "chassis").chmod(0o755)
    command = ["ipmi_sim", "-n", "-c", "lan.conf", "-f", "commands", "-s", "."]
    with subprocess.Popen(command) as simulator:
        try:
            eventually(lambda: f"0100007F:{port:04X}" in Path("/proc/net/udp").read_text())
            yield f"127.0.0.1:{port}"
        finally:
            simulator.kill()


@pytest.mark.parametrize(("power", "asked"), [("1", "set reset 1\n"), ("0", "set power 1\n")])
def test_ipmi_resets_a_host_or_turns_it_on(ipmi_address, monkeypatch, power, asked):
    write(power, "power")
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda c, **k: commands.append(c) or run(c, **k))
    assert state_of(bmc("ipmi", ipmi_address, cipher_suite=3)) == {"1": "on", "0": "off"}[power]
    assert not Path("asked").exists()
    assert Ipmi(bmc("ipmi", ipmi_address, cipher_suite=3)).reset().startswith("reset through IPMI")
    assert Path("asked").read_text() == asked
    assert "s3cret" not in str(commands)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"password": "s3cret?"}, "check its user and password"),
        ({"user": "nobody"}, "check its user and password"),
        ({"password": ""}, "password in its labctl_bmc is empty"),
        ({"password": "s3cret" * 4}, "set a shorter one"),
        ({"cipher_suite": 17}, "another cipher_suite"),
    ],
)
def test_ipmi_names_the_cure_and_never_the_password(ipmi_address, settings, message):
    with pytest.raises(LabctlError, match=message) as failure:
        state_of(bmc("ipmi", ipmi_address, **{"cipher_suite": 3, **settings}))
    assert "s3cret" not in str(failure.value)


def test_ipmi_needs_its_tool(monkeypatch):
    monkeypatch.setenv("PATH", ".")
    with pytest.raises(LabctlError, match="apt-get install ipmitool"):
        state_of(bmc("ipmi", "127.0.0.1"))


def test_a_person_is_asked_only_at_a_terminal(monkeypatch):
    said, keyboard = [], io.StringIO("\n")
    monkeypatch.setattr(sys, "stdin", keyboard)
    with pytest.raises(LabctlError, match="nobody is at the terminal"):
        ManualPower("client1", said.append).reset()
    keyboard.isatty = lambda: True
    assert ManualPower("client1", said.append).reset() == "reset by hand"
    assert said == ["Reset client1 by hand, then press Enter."]
