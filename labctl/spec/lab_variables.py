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
    """The network that the route leads to, in IPv4 or IPv6."""
    via: IPvAnyAddress
    """The address of the next hop."""

    @model_validator(mode="after")
    def _is_of_one_family(self) -> "Route":
        if self.to.version != self.via.version:
            raise ValueError(f"'to' is an IPv{self.to.version} network; give a 'via' of that kind")
        return self


class Bmc(Model):
    """How to reset a host that does not answer."""

    kind: Literal["redfish", "ipmi", "manual"]
    """How labctl resets the host: through Redfish, through IPMI, or by asking you at the
    terminal."""
    address: str = ""
    """The host name or address of the BMC, with or without `:port`. For `redfish` it may be a URL.
    Required unless `kind` is `manual`."""
    user: str = ""
    """The user name on the BMC."""
    password: SecretStr = SecretStr("")
    """The password on the BMC. Put it in quotes, or take it from an Ansible vault."""
    system: str | None = None
    """The id of the Redfish system. You need it only if the service has several."""
    verify_tls: bool = True
    """Whether labctl checks the certificate of a Redfish service."""
    ca_file: str | None = None
    """A file of certificates to trust. labctl trusts them whatever their names and dates."""
    cipher_suite: int | None = Field(None, ge=0, le=17)
    """The value of ipmitool's `-C`, for a BMC that refuses the default."""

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
    """The host's interface on this path: a name, or a MAC address in quotes."""
    address: IPv4Interface | None = None
    """The host's IPv4 address and prefix on this path."""
    address6: IPv6Interface | None = None
    """The host's IPv6 address and prefix on this path."""
    routes: list[Route] = []
    """The routes that the host needs on this path."""


class NamedPath(Model):
    """A path between senders and receivers, and what controls it."""

    emulator: Annotated[str, NameOf(Emulator)]
    """What controls the path: `netem`, `command`, `manual`, `none` or a plug-in's emulator."""
    known: PathProperties = PathProperties()
    """What is true of the path without the emulator. It takes the properties of an experiment's
    `path`, and fills in those that an experiment leaves out."""
    receivers: Annotated[list[HostName], short_form(lambda name: [name])] = []
    """The hosts on the far side of the path, whether they receive or send. Required if `sets` has
    more than `rtt`."""
    ends: dict[HostName, PathEnd] = {}
    """The hosts that are on this path by another interface than their `labctl_interface`, each
    under its name."""
    host: HostName | None = None
    """For `netem`, the host that forwards the traffic. For `command`, the host that runs the
    commands."""
    sender_ports: Interfaces = []
    """For `netem`: the interfaces of `host` that face the near side."""
    receiver_ports: Interfaces = []
    """For `netem`: the interfaces of `host` that face the far side."""
    sets: Annotated[list[PropertyName], short_form(lambda name: [name])] = []
    """For `command` and `manual`: the properties of a path that the emulator can set, such as
    `[rtt, loss]`."""
    apply: str = ""
    """For `command`: the Bash command that sets up the path before each trial."""
    change: str = ""
    """For `command`: the Bash command that changes the path at each event. It should lose no
    packets."""
    reset: str = ""
    """For `command`: the Bash command that undoes `apply`. It must be safe to run twice."""
    secrets: dict[Annotated[str, matching("[A-Z][A-Z0-9_]*", "a name in capitals")], SecretStr] = {}
    """For `command`: passwords, each under a name in capitals. The commands get them as environment
    variables, and labctl does not store them."""
    options: dict[str, str] = {}
    """Settings for a plug-in's emulator."""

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
    """The test interface of the host: a name, or a MAC address in quotes. It must never be the
    interface that SSH comes in by. Required with `labctl_address`."""
    address: IPv4Interface | None = Field(None, alias="labctl_address")
    """The address and prefix of the test interface, such as `198.18.1.1/24`. Only a host that has
    one can send or receive."""
    address6: IPv6Interface | None = Field(None, alias="labctl_address6")
    """The IPv6 address and prefix of the test interface, for experiments with `ip: 6`."""
    routes: list[Route] = Field([], alias="labctl_routes")
    """The routes that the test traffic needs. `labctl provision` sets them up with the
    addresses."""
    cpus: Cpus | None = Field(None, alias="labctl_cpus")
    """The CPUs that iperf and the built-in generator are pinned to, such as `2-5`."""
    bmc: Bmc | None = Field(None, alias="labctl_bmc")
    """The baseboard management controller (BMC), through which labctl resets a host that does not
    answer. By default labctl asks you to reset the host."""
    boot_timeout: int = Field(900, ge=10, le=7200, alias="labctl_boot_timeout")
    """How many seconds labctl waits for SSH to answer after a reboot. After that, it resets the
    host."""
    kernel_base_config: str | None = Field(None, alias="labctl_kernel_base_config")
    """A `.config` to build kernels from, by its path from the inventory's folder. By default labctl
    starts from the host's own config."""
    kernel_modules: Literal["used", "all"] | None = Field(None, alias="labctl_kernel_modules")
    """Which modules of the config labctl builds. By default those that the host uses, or `all` with
    `labctl_kernel_base_config`."""
    folder: Annotated[str, matching(r"(/[\w.+-]+)+", "an absolute path without spaces")] = Field(
        "/var/tmp", alias="labctl_folder"
    )
    """Where the host keeps the folder `labctl-state`, with its lease, its journal and the files of
    a trial. Everyone who shares the host must use the same place."""

    testbed: Literal["ssh", "virtual"] = Field("ssh", alias="labctl_testbed")
    """Set it on the group `all`. `virtual` selects the virtual lab instead of real hosts."""
    lease_s: Annotated[Duration, within("2s", "1h")] = Field(120.0, alias="labctl_lease")
    """How long the host waits for a silent controller before it restores its own settings."""
    paths: dict[str, NamedPath] = Field({}, alias="labctl_paths")
    """Set it on the group `all`. The paths of the testbed, each under its name. Without any,
    nothing is emulated."""
    kernel_source: Source | None = Field(None, alias="labctl_kernel_source")
    """Set it on the group `all`. The kernel source for recipes that have no `source` of their
    own."""
