"""What real hosts cannot do of a plan's tuning."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from labctl.plan.plan import Plan
from labctl.remote.host import Remote, on_each
from labctl.remote.survey import HostSurvey
from labctl.spec.inventory import Inventory
from labctl.spec.tuning import Tuning
from labctl.testbed.ssh.lab import end_of
from labctl.testbed.ssh.tuning import Shortfall, tuning_findings


def shortfalls(
    inventory: Inventory,
    plan: Plan,
    remotes: Mapping[str, Remote],
    surveys: Mapping[str, HostSurvey],
) -> Iterator[tuple[str, Shortfall]]:
    """Pairs of a host and what it cannot do, each once. Nothing is changed."""
    wanted: dict[str, dict[tuple[str, bool], list[Tuning]]] = defaultdict(lambda: defaultdict(list))
    for path in (path for cell in plan.cells for path in cell.setup.by_link):
        for host in path.endpoints:
            if interface := surveys[host].interface(end_of(inventory, path, host)[0]):
                tunings = wanted[host][interface.name, path.link.ipv6]
                if path.tuning not in tunings:
                    tunings.append(path.tuning)

    def examine(remote: Remote) -> list[Shortfall]:
        return [
            finding
            for (interface, ipv6), tunings in wanted[remote.name].items()
            for finding in tuning_findings(remote, interface, tunings, ipv6)
        ]

    for host, findings in on_each((remotes[host] for host in wanted), examine).items():
        for finding in dict.fromkeys(findings):
            yield host, finding
