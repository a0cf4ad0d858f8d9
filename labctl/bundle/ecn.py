"""ECN by flow. Linux has one setting for a host, so such a flow gets a route of its own."""

from labctl.shell import command
from labctl.traffic.job import Job

_SETTING, _ASKS, _ONLY_ANSWERS = "net.ipv4.tcp_ecn", "1", "2"
_AT_BOTH_ENDS = ("dctcp", "prague")
"""Algorithms whose receiver echoes marks in a way of their own."""


def prepare(jobs: list[Job], host: str) -> list[str]:
    """For the flows that `host` sends or receives."""
    tcp = [job for job in jobs if job.flow.protocol == "tcp"]
    # A route can turn ECN on, but not off.
    turns_off = any(job.flow.sender == host and job.flow.ecn is False for job in tcp)
    lines = [command("set_parameter", _SETTING, _ONLY_ANSWERS)] if turns_off else []
    for job in tcp:
        flow, options = job.flow, []
        was_on = turns_off and job.setup.tuning.sysctl.get(_SETTING) == _ASKS
        if flow.ecn or (flow.ecn is None and was_on):
            options += ["features", "ecn"]
        if flow.receiver == host and (algorithm := flow.kernel_algorithm) in _AT_BOTH_ENDS:
            lines.append(command("load_algorithm", algorithm))
            options += ["congctl", algorithm]
        if options:
            way, peer = ("dport", job.target) if flow.sender == host else ("sport", job.source)
            lines.append(command("route_flow", way, flow.port, peer, *options))
    return lines
