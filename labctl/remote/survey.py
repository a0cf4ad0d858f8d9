"""What a real host is and has."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from labctl.remote.host import Remote
from labctl.shell import command

TOOLS = (
    *("ethtool", "flock", "ip", "iperf", "iperf3", "ping", "python3"),
    *("setsid", "ss", "tar", "taskset", "tc", "tcpdump"),
)


@dataclass(frozen=True)
class Interface:
    name: str
    mac: str
    mtu: int
    is_up: bool
    addresses: list[str]


@dataclass(frozen=True)
class HostSurvey:
    is_root: bool
    release: str
    algorithms: frozenset[str]
    """Those that this login can use, loaded or loadable."""
    tools: frozenset[str]
    interfaces: list[Interface]
    management_address: str
    free_bytes: int
    sysctls: frozenset[str]
    has_sctp: bool = False
    """Loaded or loadable."""
    lacking_modules: frozenset[str] = frozenset()
    """Of those that were asked about."""

    def interface(self, name_or_mac: str) -> Interface | None:
        return next(
            (i for i in self.interfaces if name_or_mac == i.name or name_or_mac.lower() == i.mac),
            None,
        )


def survey(
    remote: Remote,
    links: Iterable[str] = (),
    modules: Iterable[str] = (),
    tools: Iterable[str] = (),
) -> HostSurvey:
    """Gives `links` time to come up, tries `modules`, and looks for `tools` beside TOOLS."""
    calls = (("await_links", *links), ("lacking", *modules), ("survey", *TOOLS, *tools))
    facts: dict[str, list[list[str]]] = defaultdict(list)
    for line in remote.ask("\n".join(command(*call) for call in calls)).splitlines():
        kind, *words = line.split() or [""]
        facts[kind].append(words)
    is_root = facts["uid"][0] == ["0"]
    loadable = [name for (name,) in facts["module"] if name != "diag"]
    return HostSurvey(
        is_root=is_root,
        release=facts["release"][0][0],
        algorithms=frozenset(facts["algorithms"][0] + loadable if is_root else facts["allowed"][0]),
        tools=frozenset(name for (name,) in facts["tool"]),
        interfaces=[
            Interface(
                *(name, mac, int(mtu), state in ("up", "unknown")),
                [address for owner, address in facts["address"] if owner == name],
            )
            for name, mac, mtu, state in facts["interface"]
        ],
        management_address=remote.management_address,
        free_bytes=int(facts["free"][0][0]),
        sysctls=frozenset(path.replace("/", ".") for (path,) in facts["sysctl"]),
        has_sctp=bool(facts["sctp"]),
        lacking_modules=frozenset(name for (name,) in facts["lacking"]),
    )


def versions(remote: Remote) -> dict[str, str]:
    pairs = (line.partition(" ") for line in remote.call("versions").splitlines())
    return {tool: version for tool, _, version in pairs}
