"""What a host that sends, receives or does both does in each phase."""

from labctl.bundle import ecn, hardware
from labctl.emulators import sender_queue
from labctl.instruments import host as facts
from labctl.instruments import ping, sockets, tcpdump
from labctl.plan.trial import Setup
from labctl.shell import command, set_offloads
from labctl.spec.topology import Topology
from labctl.store.trial_folder import Manifest
from labctl.traffic.job import Job

_SAMPLER_SLACK_S = 30


class Endpoint:
    def __init__(self, manifest: Manifest, host: str) -> None:
        self.name, self.manifest, self.setup = host, manifest, manifest.trial.setup
        self.links = {
            place: link for place, link in enumerate(manifest.links) if host in link[0].endpoints
        }
        # An interface may serve both directions of a path. It is set up for the one it sends in.
        self.interfaces: dict[str, tuple[Setup, Topology]] = {}
        for setup, topology in self.links.values():
            interface = topology.hosts[host].interface
            if interface not in self.interfaces or host in setup.senders:
                self.interfaces[interface] = setup, topology
        own = [flow for flow in self.setup.flows if host in (flow.sender, flow.receiver)]
        self.jobs = [Job(manifest, flow, self._pinning()) for flow in own]
        self.sends = [flow for flow in own if flow.sender == host]
        self.pings = {
            ping.file_name("load-ping", job.flow.receiver, job.flow.via[0]): job
            for job in self.jobs
            if self.setup.ping_s and job.flow.sender == host
        }
        self.captures = manifest.trial.capture and host in tcpdump.capturing_hosts(self.setup)

    def _pinning(self) -> str:
        _, topology = next(iter(self.links.values()))
        if self.setup.tuning.program_cpus:
            return f"taskset --cpu-list {hardware.PROGRAM_CPUS} "
        cpus = topology.hosts[self.name].cpus
        return f"taskset --cpu-list {command(cpus)} " if cpus else ""

    def prepare(self) -> list[str]:
        algorithms = dict.fromkeys(filter(None, (flow.kernel_algorithm for flow in self.sends)))
        parameters = {key: value for flow in self.sends for key, value in flow.sysctls.items()}
        lines = [command("load_algorithm", name) for name in algorithms]
        if any(job.flow.protocol == "sctp" for job in self.jobs):
            lines.append("load_sctp")
        lines += [command("set_sysctl", *pair) for pair in self.setup.tuning.sysctl.items()]
        lines += [command("set_parameter", *pair) for pair in parameters.items()]
        for setup, topology in self.interfaces.values():
            lines += self._prepare_interface(setup, topology)
        lines += ecn.prepare(self.jobs, self.name)
        lines += [line for job in self.jobs for line in job.flow.driver.prepare(job, self.name)]
        return [*lines, *hardware.of_host(self.setup.tuning, next(iter(self.interfaces))).values()]

    def _prepare_interface(self, setup: Setup, topology: Topology) -> list[str]:
        interface, tuning = topology.hosts[self.name].interface, setup.tuning
        sends = self.name in setup.senders
        lines = [command("await_carrier", interface)] if tuning.pause else []
        lines += hardware.of_link(tuning, interface, setup.link.ipv6).values()
        if setup.link.mtu:
            lines.append(command("set_mtu", interface, setup.link.mtu))
        if tuning.offloads:
            lines.append(set_offloads(interface, tuning.offloads))
        limit = list(filter(None, [setup.txqueuelen(self.name)]))
        own_queue = sender_queue.prepare(setup, topology, self.name) if sends else []
        # A pfifo copies txqueuelen when it is made, so restore must come to the qdisc after it.
        if tuning.pacing and not own_queue:
            lines.append(command("set_pacing", interface, tuning.pacing // 8))
        elif tuning.queue and not own_queue:
            lines.append(command("stop_pacing", interface))
            lines.append(command("set_qdisc", interface, tuning.queue, *limit))
        if limit:
            lines.append(command("set_txqueuelen", interface, *limit))
        lines += own_queue
        if sends:
            lines += sender_queue.count_packets(setup, topology, self.name)
        lines.append(command("await_carrier", interface))
        return [*lines, *hardware.of_interrupts(tuning, interface).values()]

    def probe(self) -> list[str]:
        lines = []
        for place, (setup, topology) in self.links.items():
            for receiver in (to for sender, to in setup.pairs if sender == self.name):
                rtt_s, end = _longest_rtt_s(setup, topology), topology.hosts[receiver]
                lines += ping.probe(setup, rtt_s, receiver, end.address, place)
        return lines + facts.flush(self.setup.link.ipv6)

    def arm(self) -> list[str]:
        lines = [line for job in self.jobs for line in job.flow.driver.arm(job, self.name)]
        lines += [line for job in self.jobs for line in job.flow.driver.ready(job, self.name)]
        if self.captures:
            lifetime_s = self.manifest.lifetime_s
            lines += tcpdump.arm(self.setup, self.name, list(self.interfaces), lifetime_s)
        return lines

    def go(self) -> list[str]:
        """All in the background."""
        lines = []
        if any(job.flow.driver.is_sampled for job in self.jobs):
            deadline = self.manifest.trial.lead_s + self.setup.duration_s + _SAMPLER_SLACK_S
            lines.append(sockets.go(self.setup, self.name, deadline))
        lines += [line for job in self.jobs for line in job.flow.driver.go(job, self.name)]
        for name, job in self.pings.items():
            pinging = ping.under_load(job.target, self.setup.ping_s or 0)
            starting = command("start", name, self.manifest.lifetime_s, *pinging)
            lines.append(f"(wait_until 0 && {starting}) &")
        return lines

    def collect(self) -> list[str]:
        lines = [line for job in self.jobs for line in job.flow.driver.collect(job, self.name)]
        for name, job in self.pings.items():
            setup, topology = self.links[job.flow.via[0]]
            rtt_s = _longest_rtt_s(setup, topology)
            lines += [ping.await_queued(setup, rtt_s, job.target), command("stop", name)]
        if self.captures:
            lines += tcpdump.collect()
        return lines + facts.versions(job.flow.driver for job in self.jobs)


def _longest_rtt_s(setup: Setup, topology: Topology) -> float:
    return topology.idle_rtt_s(setup.link.rtt_s) + setup.longest_added_rtt_s(setup.link)
