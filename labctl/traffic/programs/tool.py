"""A program's file as a Tool: what it takes, and its lines of shell."""

import tempfile
from functools import cached_property
from pathlib import Path

from labctl.parts.program_files import ProgramFile, digest_of
from labctl.parts.tool import Handshake, Need, Tool
from labctl.plan.flow import TRANSPORT_HEADERS, Flow
from labctl.shell import command, word
from labctl.spec.program import filled, parse_program
from labctl.traffic import supervisor
from labctl.traffic.figures import FlowFigures, RawFiles
from labctl.traffic.job import Job
from labctl.traffic.programs.figures import figures_of
from labctl.traffic.programs.record import Role, end_s

_SUPERVISOR = Path(supervisor.__file__).parent
_ENDLESS_BYTES = 10**15
_UNKNOWN_RATE_BPS = 10**10
# The sender is stopped first, and neither before the other host has taken its last sample.
_SENDERS_LINGER_S, _RECEIVERS_LINGER_S, _SUMMING_UP_S = 0.05, 0.15, 2.0
_LAB_S_PER_DATAGRAM = 0.0005
_HOSTS_ALGORITHM = "$(</proc/sys/net/ipv4/tcp_congestion_control)"


class ProgramTool(Tool):
    program = "python3"
    needs_root_for = "counting a program's packets"
    lab_s_per_s = 0.02

    def __init__(self, file: ProgramFile) -> None:
        self._file, self._spec = file, parse_program(file.content, file.name)
        spec, used = self._spec, self._spec.placeholders
        self.name, self.is_default = file.tool_name, file.has_shipped_name
        self.gives_way = file.has_shipped_name
        self.protocols, self.algorithms = (spec.protocol,), tuple(spec.algorithms)
        self.lab_s_per_packet = 0 if spec.protocol == "tcp" else _LAB_S_PER_DATAGRAM
        optional = used & {"algorithm", "rate", "size", "streams"}
        self.takes = ("stop", *sorted(optional | ({"algorithm"} if spec.algorithms else set())))
        settled = spec.model_dump_json(exclude={"description", "needs"}, exclude_defaults=True)
        self.fingerprint = digest_of(settled.encode(), file.files)

    @property
    def needs(self) -> list[Need]:
        own = (Need(name, package.apt, package.dnf) for name, package in self._spec.needs.items())
        return [*super().needs, *own]

    @property
    def files(self) -> tuple[Path, ...]:  # type: ignore[override]
        if not self._file.files:
            return (_SUPERVISOR,)
        return _SUPERVISOR, Path(self._copies.name, self._folder_name)

    @property
    def _folder_name(self) -> str:
        return f"program-{self.name}"

    @cached_property
    def _copies(self) -> tempfile.TemporaryDirectory[str]:
        """Of its folder as it was read: it may be edited during a run, and a worker has none."""
        copies = tempfile.TemporaryDirectory(prefix="labctl-")
        for name, content in self._file.files.items():
            path = Path(copies.name, self._folder_name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return copies

    def refusal(self, flow: Flow) -> tuple[str, str] | None:
        if flow.count > 1:
            return "count", f"{self.name} is run once; remove this, or add flows"
        if flow.pace and flow.pace.low_bps != flow.pace.high_bps:
            return "rate", f"{self.name} is given one rate; write one, as in 'rate: 50Mbit'"
        if self._spec.sender == "server" and (flow.ecn is not None or flow.algorithm == "dctcp"):
            return "ecn" if flow.ecn is not None else "algorithm", (
                f"ECN is set by flow only where the client sends, and {self.name}'s server does; "
                "remove this, and set net.ipv4.tcp_ecn to 1 under 'tuning'"
            )
        return None

    def handshake(self, flow: Flow) -> Handshake:
        """Its client is started at the flow's start, so connecting is part of the flow."""
        return Handshake(round_trips=0, packets=flow.streams)

    def prepare(self, job: Job, host: str) -> list[str]:
        if host != job.flow.sender or job.flow.protocol == "tcp":
            return []
        return [command("split_udp_batches", _interface(job, host))]

    def arm(self, job: Job, host: str) -> list[str]:
        words = (f"{key}={word(value)}" for key, value in self._order(job, host).items())
        return [
            command("undo", "clear_after_program", job.output(host)),
            job.start(host, self.program, "-BESm", _SUPERVISOR.name, *words),
        ]

    def ready(self, job: Job, host: str) -> list[str]:
        role = self._role(job.flow, host)
        title = f"flow {job.flow.index}: the {role} of {self.name}"
        return [command("await_program", job.output(host), title)]

    def go(self, job: Job, host: str) -> list[str]:
        # A sender cannot tell when a file has arrived. It is stopped once its receiver has ended.
        is_awaited = host == job.flow.receiver or not job.flow.size_bytes
        return [f"{command('await_end', job.output(host))} &"] if is_awaited else []

    def collect(self, job: Job, host: str) -> list[str]:
        return [command("stop", job.output(host))]

    def measure(self, job: Job, files: RawFiles) -> FlowFigures:
        return figures_of(job, files)

    def _role(self, flow: Flow, host: str) -> Role:
        return "server" if (host == flow.sender) == (self._spec.sender == "server") else "client"

    def _order(self, job: Job, host: str) -> dict[str, str | float]:
        """For the supervisor, whose order.py reads it."""
        flow, spec, link = job.flow, self._spec, job.setup.links[job.flow.via[0]]
        role, sends = self._role(flow, host), host == flow.sender
        linger_s = _SENDERS_LINGER_S if sends else _RECEIVERS_LINGER_S
        if spec.total and "seconds" in spec.placeholders:
            linger_s += _SUMMING_UP_S
        order: dict[str, str | float | None] = {
            "name": job.output(host),
            "role": role,
            "end": "sender" if sends else "receiver",
            "transport": "tcp" if flow.protocol == "tcp" else "udp",
            "ip": 6 if link.ipv6 else 4,
            "interface": _interface(job, host),
            "port": flow.port,
            "mtu": link.packet_bytes,
            "rate": link.rate_bps or _UNKNOWN_RATE_BPS,
            "start": flow.start_s,
            "stop": end_s(job),
            "interval": job.setup.interval_s,
            "linger": linger_s,
            "size": flow.size_bytes,
            "count": spec.counted_by,
            "total": spec.total,
            "pause": spec.longest_pause,
            "qlog": spec.qlog_rtt_unit if sends and spec.writes_qlog else None,
            "files": self._folder_name if self._file.files else None,
            "command": filled(getattr(spec, role), self._values(job)),
        }
        return {key: value for key, value in order.items() if value is not None}

    def _values(self, job: Job) -> dict[str, object]:
        """Of the placeholders. None needs quotes."""
        flow, link = job.flow, job.setup.links[job.flow.via[0]]
        server, client = job.target, job.source
        if self._spec.sender == "server":
            server, client = client, server
        return {
            "address": server,
            "algorithm": flow.kernel_algorithm or flow.algorithm or _HOSTS_ALGORITHM,
            "client_address": client,
            "host": f"[{server}]" if link.ipv6 else server,
            "ip": 6 if link.ipv6 else 4,
            "payload": link.packet_bytes - link.ip_header - TRANSPORT_HEADERS[flow.protocol],
            "port": flow.port,
            "qlog": "${QLOGDIR}",
            "rate": flow.pace and flow.pace.high_bps,
            "seconds": word(float(end_s(job) - flow.start_s)),
            "size": flow.size_bytes or _ENDLESS_BYTES,
            "streams": flow.streams,
        }


def _interface(job: Job, host: str) -> str:
    return job.manifest.topology.by_link[job.flow.via[0]].hosts[host].interface
