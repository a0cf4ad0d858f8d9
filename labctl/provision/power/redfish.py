"""Reset a host through Redfish, as Dell's iDRAC offers it."""

import base64
import http.client
import json
import re
import shlex
import ssl
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from labctl.errors import LabctlError
from labctl.provision.power.cures import login_cure
from labctl.spec.lab_variables import Bmc

# Not GracefulRestart, which asks the very kernel that hangs.
_RESTARTS = ("ForceRestart", "PowerCycle")
_TIMEOUT_S = 30
_PATIENCE_S = 120
_READ_PATIENCE_S = 10
_POLL_S = 2.0
_IDRAC_NOT_READY = "SWC0700"
_PEM = re.compile(f"{ssl.PEM_HEADER}.*?{ssl.PEM_FOOTER}", re.S)
_CURES = {
    403: "its user needs the right to control power",
    404: "check its address and system, and that Redfish is on",
}


class _RefusedError(LabctlError):
    """The service understood the request, and would not do it."""


def _is_busy(status: int, text: str) -> bool:
    return status == 503 or (status == 400 and _IDRAC_NOT_READY in text)


class Redfish:
    def __init__(self, bmc: Bmc, ca_file: Path | None = None) -> None:
        self._bmc, self._ca_file = bmc, ca_file
        self._url = bmc.url
        self._name = f"the BMC {self._url.netloc.rpartition('@')[2]}"
        self._host = self._url.hostname or ""
        self._port = self._url.port or (80 if self._url.scheme == "http" else 443)
        self._peer = self._host
        """The IP address that last answered."""
        self._checks_name = False
        """Whether trust in the certificate rests on the name in it."""

    def state(self) -> str:
        try:
            system = self._request(self._system_path(_READ_PATIENCE_S), None, _READ_PATIENCE_S)
            if system["Actions"]["#ComputerSystem.Reset"]["target"]:
                return str(system.get("PowerState") or "unknown").lower()
        except (AttributeError, KeyError, TypeError):
            pass
        raise self._no_system()

    def reset(self) -> str:
        try:
            return f"reset through Redfish ({self._reset()})"
        except (AttributeError, KeyError, TypeError):
            raise self._no_system() from None

    def _no_system(self) -> LabctlError:
        return LabctlError(
            f"{self._name} does not describe a system to reset; check its address and system, "
            "or use 'kind: ipmi'"
        )

    def _reset(self) -> str:
        path = self._system_path()
        system = self._request(path)
        action = system["Actions"]["#ComputerSystem.Reset"]
        steps = []
        if system.get("PowerState") != "Off":
            offered = self._reset_types(action)
            for kind in (kind for kind in _RESTARTS if kind in offered):
                try:
                    self._request(action["target"], {"ResetType": kind})
                except _RefusedError:
                    continue  # some firmware advertises more than it does
                return kind
            self._request(action["target"], {"ResetType": "ForceOff"})
            self._await_off(path)
            steps.append("ForceOff")
        self._request(action["target"], {"ResetType": "On"})
        return ", then ".join([*steps, "On"])

    def _system_path(self, patience_s: float = _PATIENCE_S) -> str:
        members = self._request("/redfish/v1/Systems", None, patience_s)["Members"]
        if not members:
            raise self._no_system()
        paths = {m["@odata.id"].rstrip("/").rpartition("/")[2]: m["@odata.id"] for m in members}
        chosen = self._bmc.system or (next(iter(paths)) if len(paths) == 1 else None)
        if chosen not in paths:
            raise LabctlError(
                f"{self._name} has the systems {', '.join(paths)}; name one as its 'system'"
            )
        return str(paths[chosen])

    def _reset_types(self, action: dict[str, Any]) -> list[str]:
        if info := action.get("@Redfish.ActionInfo"):
            for parameter in self._request(info)["Parameters"]:
                if parameter["Name"] == "ResetType":
                    return list(parameter.get("AllowableValues", []))
        return list(action.get("ResetType@Redfish.AllowableValues", []))

    def _await_off(self, path: str) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while self._request(path).get("PowerState") != "Off":
            if time.monotonic() > deadline:
                raise LabctlError(f"{self._name} did not turn the host off in {_PATIENCE_S} s")
            time.sleep(_POLL_S)

    def _request(
        self, path: str, body: dict[str, str] | None = None, patience_s: float = _PATIENCE_S
    ) -> Any:
        deadline = time.monotonic() + patience_s
        status, text = self._exchange(path, body)
        if status == 400 and not body and not _is_busy(status, text) and self._host != self._peer:
            self._go_by_ip_address()
            status, text = self._exchange(path, body)
        while _is_busy(status, text) and time.monotonic() < deadline:
            time.sleep(_POLL_S)
            status, text = self._exchange(path, body)
        if status >= 300:
            # Not the reply's text, which may repeat the credentials.
            asked = body["ResetType"] if body else path
            cures = _CURES | {401: login_cure(self._bmc)}
            kind = LabctlError if status in cures else _RefusedError
            cure = cures.get(status, "see its log")
            if _is_busy(status, text):
                cure = "it is busy or starting, so try again in a few minutes"
            elif status < 400:
                cure = "labctl follows no redirect, so give its own https address"
            raise kind(f"{self._name} answered HTTP {status} to {asked}; {cure}")
        try:
            return None if body else json.loads(text)
        except json.JSONDecodeError:
            raise LabctlError(f"{self._name} does not speak Redfish; check its address") from None

    def _go_by_ip_address(self) -> None:
        """Since firmware 5.10 an iDRAC answers 400 to any name that it has not been told."""
        if self._checks_name:
            raise LabctlError(
                f"{self._name} answered HTTP 400 to its name; if it is an iDRAC, run on it: "
                f"racadm set idrac.webserver.ManualDNSEntry {self._host}"
            )
        self._host = self._peer

    def _exchange(self, path: str, body: dict[str, str] | None) -> tuple[int, str]:
        """Through http.client, which follows no redirect and no proxy with the password."""
        login = f"{self._bmc.user}:{self._bmc.password.get_secret_value()}"
        headers = {
            "Authorization": f"Basic {base64.b64encode(login.encode()).decode()}",
            "Accept": "application/json",
            "Content-Type": "application/json",
        }
        try:
            with closing(self._connect()) as connection:
                self._peer = connection.sock.getpeername()[0]
                connection.request(
                    "POST" if body else "GET", path, json.dumps(body) if body else None, headers
                )
                reply = connection.getresponse()
                return reply.status, reply.read().decode(errors="replace")
        except ssl.SSLCertVerificationError as error:
            raise LabctlError(
                f"the certificate of {self._name} is not trusted ({error.verify_message}); "
                "set 'verify_tls: false', or save it and give the file's path as 'ca_file': "
                f"openssl s_client -connect {shlex.quote(self._endpoint)} </dev/null "
                "| openssl x509 >>bmc.pem"
            ) from None
        except ssl.SSLError as error:
            raise LabctlError(
                f"{self._name} offers no TLS that labctl accepts ({error.reason}); check the port "
                "in its address, update its firmware, or use 'kind: ipmi'"
            ) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise LabctlError(
                f"cannot reach {self._name} ({error}); check its address, and that this machine "
                "has a route to it"
            ) from None

    @property
    def _endpoint(self) -> str:
        return f"[{self._host}]:{self._port}" if ":" in self._host else f"{self._host}:{self._port}"

    def _connect(self) -> http.client.HTTPConnection:
        if self._url.scheme == "http":
            return self._open(None)
        unchecked = ssl.create_default_context()
        unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
        if not self._bmc.verify_tls:
            return self._open(unchecked)
        checked, saved = self._trust()
        if saved:
            # A factory certificate names no address, so it is trusted by being the very one saved.
            connection = self._open(unchecked)
            assert isinstance(connection.sock, ssl.SSLSocket)
            if connection.sock.getpeercert(binary_form=True) in saved:
                self._checks_name = False
                return connection
            connection.close()
        self._checks_name = True
        return self._open(checked)

    def _trust(self) -> tuple[ssl.SSLContext, list[bytes]]:
        """The usual check, and the certificates in `ca_file`."""
        try:
            context = ssl.create_default_context(cafile=self._ca_file)
            text = self._ca_file.read_text(errors="replace") if self._ca_file else ""
            return context, [ssl.PEM_cert_to_DER_cert(pem) for pem in _PEM.findall(text)]
        except (OSError, ValueError):
            raise LabctlError(
                f"cannot read a certificate from {self._ca_file}; as the 'ca_file' of {self._name} "
                "give a PEM file, by its path from the inventory's folder"
            ) from None

    def _open(self, tls: ssl.SSLContext | None) -> http.client.HTTPConnection:
        connection = (
            http.client.HTTPSConnection(self._host, self._port, timeout=_TIMEOUT_S, context=tls)
            if tls
            else http.client.HTTPConnection(self._host, self._port, timeout=_TIMEOUT_S)
        )
        connection.connect()
        return connection
