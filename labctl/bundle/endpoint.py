"""What a sender or a receiver does in each phase."""

from labctl.bundle import hardware
from labctl.emulators import sender_queue
from labctl.instruments import host as facts
from labctl.instruments import ping, sockets, tcpdump
from labctl.plan.trial import Setup, Transfer
from labctl.shell import command, set_offloads
from labctl.spec.topology import Topology
from labctl.store.trial_folder import Manifest
from labctl.traffic import builtin
from labctl.traffic.tools import GENERATORS, client_file, program_of, server_file

_SAMPLER_SLACK_S = 30
_MOST_MARGIN_S = 0.25


class Endpoint:
    def __init__(self, manifest: Manifest, host: str) -> None:
        self.name, self.setup, self.topology = host, manifest.trial.setup, manifest.topology
        self.trial = manifest.trial
        paths = zip(self.setup.paths, self.topology.paths, strict=True)
        self.paths = {place: path for place, path in enumerate(paths) if host in path[0].endpoints}
        ends = [topology.hosts[host] for _, topology in self.paths.values()]
        self.interfaces = [end.interface for end in ends]
        cpus = ends[0].cpus and command(ends[0].cpus)
        cpus = hardware.PROGRAM_CPUS if self.setup.tuning.program_cpus else cpus
        self.pinned = f"taskset --cpu-list {cpus} " if cpus else ""
        self.flows = [flow for flow in self.setup.flows if host in (flow.sender, flow.receiver)]
        self.sends = [flow for flow in self.flows if flow.sender == host]
        self.clients = [flow for flow in self.sends if flow.tool != "builtin"]
        self.servers = [f for f in self.flows if f.receiver == host and f.tool != "builtin"]
        self.generated = {
            (client_file if self.sends else server_file)(flow): flow
            for flow in self.flows
            if flow.tool == "builtin"
        }
        self.pings = {
            ping.file_name("load-ping", flow.receiver, flow.via[0]): flow
            for flow in self.sends
            if self.setup.ping_s
        }
        self.captures = manifest.trial.capture and host in tcpdump.capturing_hosts(self.setup)
        self.lifetime_s = sum(manifest.timeouts_s[phase] for phase in ("arm", "go", "collect"))

    def prepare(self) -> list[str]:
        algorithms = dict.fromkeys(filter(None, (flow.kernel_algorithm for flow in self.sends)))
        parameters = {key: value for flow in self.sends for key, value in flow.sysctls.items()}
        lines = [command("load_algorithm", name) for name in algorithms]
        lines += ["load_sctp"] * any(flow.protocol == "sctp" for flow in self.flows)
        lines += [command("set_sysctl", *pair) for pair in self.setup.tuning.sysctl.items()]
        lines += [command("set_parameter", *pair) for pair in parameters.items()]
        for setup, topology in self.paths.values():
            lines += self._prepare_interface(setup, topology)
        return [*lines, *hardware.of_host(self.setup.tuning, self.interfaces[0]).values()]

    def _prepare_interface(self, setup: Setup, topology: Topology) -> list[str]:
        interface, tuning = topology.hosts[self.name].interface, setup.tuning
        lines = [command("await_carrier", interface)] if tuning.pause else []
        lines += hardware.of_link(tuning, interface, setup.link.ipv6).values()
        if setup.link.mtu:
            lines.append(command("set_mtu", interface, setup.link.mtu))
        if tuning.offloads:
            lines.append(set_offloads(interface, tuning.offloads))
        limit = list(filter(None, [setup.txqueuelen(self.name)]))
        own_queue = sender_queue.prepare(setup, topology, self.name) if self.sends else []
        # A pfifo copies txqueuelen when it is made, so restore must come to the qdisc after it.
        if tuning.pacing and not own_queue:
            lines.append(command("set_pacing", interface, tuning.pacing // 8))
        elif tuning.queue and not own_queue:
            lines.append(command("stop_pacing", interface))
            lines.append(command("set_qdisc", interface, tuning.queue, *limit))
        if limit:
            lines.append(command("set_txqueuelen", interface, *limit))
        lines += own_queue
        if self.sends:
            lines += sender_queue.count_packets(setup, topology, self.name)
        lines.append(command("await_carrier", interface))
        return [*lines, *hardware.of_interrupts(tuning, interface).values()]

    def probe(self) -> list[str]:
        lines = []
        for place, (setup, topology) in self.paths.items():
            for receiver in (to for sender, to in setup.pairs if sender == self.name):
                rtt_s, end = topology.idle_rtt_s(setup.link.rtt_s), topology.hosts[receiver]
                lines += ping.probe(setup, rtt_s, receiver, end.address, place)
        return lines + facts.flush(self.setup.link.ipv6)

    def arm(self) -> list[str]:
        lines = []
        for flow in self.servers:
            address, rtt_s = self._address(flow, self.name), self._rtt_at_start(flow)
            server = GENERATORS[flow.tool].server(flow, address, rtt_s, self.setup.duration_s)
            lines.append(self._start_pinned(server_file(flow), *server))
        for name, flow in self.generated.items():
            end = builtin.launch(self.trial, self.topology, flow, self.name)
            lines.append(self._start_pinned(name, *end))
        lines += [command("await", server_file(f), "listening", f.port) for f in self.servers]
        lines += [command("await", n, "has_said", n, builtin.READY) for n in self.generated]
        if self.captures:
            lines += tcpdump.arm(self.setup, self.interfaces, self.lifetime_s)
        return lines

    def go(self) -> list[str]:
        """All in the background."""
        lines = [f"{command('await_end', name)} &" for name in self.generated]
        if self.clients or self.servers:
            deadline = self.trial.lead_s + self.setup.duration_s + _SAMPLER_SLACK_S
            lines.append(sockets.go(self.setup, self.name, deadline))
        for flow in self.clients:
            lines += self._client(flow)
        for name, flow in self.pings.items():
            pinging = ping.under_load(self._address(flow, flow.receiver), self.setup.ping_s or 0)
            lines.append(f"(wait_until 0 && {self._start(name, *pinging)}) &")
        return lines

    def _client(self, flow: Transfer) -> list[str]:
        tool, seconds = GENERATORS[flow.tool], self.setup.duration_s - flow.start_s
        source, target = (self._address(flow, host) for host in (self.name, flow.receiver))
        opens_s = self.trial.opens_s[flow.index]
        # The last sample is no later than a program is slow to start.
        margin_s = min(self.topology.launch_s or _MOST_MARGIN_S, _MOST_MARGIN_S)
        deadline = self.setup.duration_s - opens_s + margin_s + tool.LINGER_S
        launch = command("start_at", round(opens_s * 1e9), client_file(flow), deadline)
        return [
            command("epoch", round(flow.start_s * 1e9)),
            f"{launch} {self.pinned}{tool.client(flow, source, target, seconds, margin_s)} &",
        ]

    def collect(self) -> list[str]:
        lines = [GENERATORS[flow.tool].stop(flow, server_file(flow)) for flow in self.servers]
        for name, flow in self.pings.items():
            setup, topology = self.paths[flow.via[0]]
            rtt_s, address = (
                topology.idle_rtt_s(setup.link.rtt_s),
                self._address(flow, flow.receiver),
            )
            lines += [ping.await_queued(setup, rtt_s, address), command("stop", name)]
        if self.captures:
            lines += tcpdump.collect()
        return lines + facts.versions(sorted(set(map(program_of, self.flows))))

    def _start(self, name: str, *words: str | float) -> str:
        return command("start", name, self.lifetime_s, *words)

    def _start_pinned(self, name: str, *words: str | float) -> str:
        return f"{self._start(name)} {self.pinned}{command(*words)}"

    def _address(self, flow: Transfer, host: str) -> str:
        return self.topology.paths[flow.via[0]].hosts[host].address

    def _rtt_at_start(self, flow: Transfer) -> float:
        setup, topology = self.paths[flow.via[0]]
        return topology.idle_rtt_s(setup.link_at(flow.start_s).rtt_s)
