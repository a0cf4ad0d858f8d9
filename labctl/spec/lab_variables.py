"""The `labctl_*` variables of an inventory."""

import re
from ipaddress import IPv4Interface, IPv6Interface
from typing import Annotated, Literal
from urllib.parse import SplitResult, urlsplit

from pydantic import (
    BeforeValidator,
    Field,
    IPvAnyAddress,
    IPvAnyNetwork,
    SecretStr,
    model_validator,
)

from labctl.parts import registry
from labctl.parts.emulator import Emulator
from labctl.spec.fields import Duration, HostName, matching, short_form, within
from labctl.spec.part_names import NameOf
from labctl.spec.path import PathProperties, PropertyName, TracedRate
from labctl.spec.recipe import Source
from labctl.spec.validation import Model

Interface = Annotated[
    str,
    matching(
        r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,14}|([0-9a-fA-F]{2}:){5}[0-9a-fA-F]{2}",
        "an interface's name, or its MAC address in quotes",
    ),
]
Interfaces = Annotated[list[Interface], short_form(lambda name: [name])]
Cpus = Annotated[
    str,
    # Ansible takes the 2,3 of an INI file for a list.
    BeforeValidator(lambda value: ",".join(map(str, value)) if isinstance(value, list) else value),
    matching(r"[0-9]+([,-][0-9]+)*", "a list such as 2-5,8"),
]


class Route(Model):
    to: IPvAnyNetwork
    via: IPvAnyAddress

    @model_validator(mode="after")
    def _is_of_one_family(self) -> "Route":
        if self.to.version != self.via.version:
            raise ValueError(f"'to' is an IPv{self.to.version} network; give a 'via' of that kind")
        return self


class Bmc(Model):
    """How to reset a host that does not answer."""

    kind: Literal["redfish", "ipmi", "manual"]
    address: str = ""
    """A URL or host name for redfish; a host name, or host:port, for ipmi."""
    user: str = ""
    password: SecretStr = SecretStr("")
    system: str | None = None
    """The Redfish system's id, where the service has several."""
    verify_tls: bool = True
    ca_file: str | None = None
    cipher_suite: int | None = Field(None, ge=0, le=17)
    """ipmitool's -C, for a BMC that refuses its default."""

    @property
    def url(self) -> SplitResult:
        address = self.address
        if address.count(":") > 1 and re.fullmatch(r"[0-9a-fA-F:]+", address):
            address = f"[{address}]"
        return urlsplit(address if "://" in address else f"https://{address}")

    @model_validator(mode="after")
    def _has_address(self) -> "Bmc":
        """Checked now, since a BMC is first contacted when its host already hangs."""
        if self.kind == "manual":
            return self
        if not self.address:
            raise ValueError("the key 'address' is missing; add the BMC's address")
        if not self._is_address():
            forms = "a host's name or address, with or without ':port'"
            if self.kind == "redfish":
                forms += ", or a URL"
            raise ValueError(f"'address' must be {forms}")
        return self

    def _is_address(self) -> bool:
        try:
            url = self.url
            return (
                bool(re.fullmatch(r"[\w.:%-]+", url.hostname or "", re.ASCII))
                and url.port != 0
                and url.scheme in ("http", "https")
                and (self.kind == "redfish" or "/" not in self.address)
            )
        except ValueError:
            return False


class PathEnd(Model):
    """Where a host is attached to one path."""

    interface: Interface
    address: IPv4Interface | None = None
    address6: IPv6Interface | None = None
    routes: list[Route] = []


class NamedPath(Model):
    """A path between senders and receivers, and what controls it."""

    emulator: Annotated[str, NameOf(Emulator)]
    known: PathProperties = PathProperties()
    """What is true of the path without the emulator's doing."""
    receivers: Annotated[list[HostName], short_form(lambda name: [name])] = []
    """The hosts on its far side, whether they receive or send."""
    ends: dict[HostName, PathEnd] = {}
    """The hosts that are on it by another interface than their labctl_interface."""
    host: HostName | None = None
    sender_ports: Interfaces = []
    receiver_ports: Interfaces = []
    sets: Annotated[list[PropertyName], short_form(lambda name: [name])] = []
    apply: str = ""
    change: str = ""
    reset: str = ""
    secrets: dict[Annotated[str, matching("[A-Z][A-Z0-9_]*", "a name in capitals")], SecretStr] = {}
    options: dict[str, str] = {}
    """For a plug-in's emulator."""

    @property
    def driver(self) -> Emulator:
        return registry.all_of(Emulator)[self.emulator]

    @property
    def ports(self) -> list[str]:
        """Those of its host that the traffic crosses."""
        return self.sender_ports + self.receiver_ports

    @model_validator(mode="after")
    def _has_its_emulators_keys(self) -> "NamedPath":
        if not self.driver.is_for_inventories:
            raise ValueError(f"the emulator '{self.emulator}' is labctl's own; name another")
        if isinstance(self.known.rate, TracedRate):
            raise ValueError("'known' takes one rate; name a trace in the experiment")
        required, optional = set(self.driver.required_keys), set(self.driver.optional_keys)
        if set(self.sets) - {"rtt"}:
            required |= {"receivers"}
        if missing := sorted(key for key in required if not getattr(self, key)):
            raise ValueError(f"a {self.emulator} emulator needs {', '.join(missing)}; add that")
        if extra := sorted(
            self.model_fields_set - required - optional - {"emulator", "ends", "known", "receivers"}
        ):
            raise ValueError(f"a {self.emulator} emulator takes no {', '.join(extra)}; remove that")
        return self


class HostVariables(Model):
    """One host's variables. Those that describe the whole lab are set on the group `all`."""

    interface: Interface | None = Field(None, alias="labctl_interface")
    address: IPv4Interface | None = Field(None, alias="labctl_address")
    address6: IPv6Interface | None = Field(None, alias="labctl_address6")
    routes: list[Route] = Field([], alias="labctl_routes")
    cpus: Cpus | None = Field(None, alias="labctl_cpus")
    bmc: Bmc | None = Field(None, alias="labctl_bmc")
    boot_timeout: int = Field(900, ge=10, le=7200, alias="labctl_boot_timeout")
    """Seconds from asking for a reboot to an answer over SSH; after that the host is reset."""
    kernel_base_config: str | None = Field(None, alias="labctl_kernel_base_config")
    """A .config to build from instead of the host's own, by its path from the inventory."""
    kernel_modules: Literal["used", "all"] | None = Field(None, alias="labctl_kernel_modules")
    """Which of the config's modules are built. Unset: those used, but all of a base config's."""
    folder: Annotated[str, matching(r"(/[\w.+-]+)+", "an absolute path without spaces")] = Field(
        "/var/tmp", alias="labctl_folder"
    )
    """Holds labctl-state, with the host's lease, its journal and a trial's files."""

    testbed: Literal["ssh", "virtual"] = Field("ssh", alias="labctl_testbed")
    lease_s: Annotated[Duration, within("2s", "1h")] = Field(120.0, alias="labctl_lease")
    """How long a host waits for a silent controller before it restores itself."""
    paths: dict[str, NamedPath] = Field({}, alias="labctl_paths")
    kernel_source: Source | None = Field(None, alias="labctl_kernel_source")
