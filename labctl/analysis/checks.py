"""Validity checks: each yields what is wrong with a measured trial, and the cure."""

from collections.abc import Callable, Iterator

from labctl.analysis.measurement import Measurement
from labctl.emulators import netem
from labctl.instruments import ping
from labctl.plan.trial import ETHERNET_FRAMING
from labctl.spec.settings import CheckName
from labctl.spec.topology import Netem

_IP_AND_TCP_HEADERS = 40
_RTT_TOLERANCE, _RTT_SLACK_S = 0.02, 0.0005
_MOST_BARE_NOISE_S, _LONGEST_LAN_S = 0.002, 0.01
_LATE_TOLERANCE, _LATE_SLACK_S = 0.01, 0.02
_LINE_RATE_TOLERANCE = 0.001


def _algorithm(trial: Measurement) -> Iterator[str]:
    for figures in trial.flows:
        flow = figures.flow
        if flow.kernel_algorithm and figures.algorithms != flow.kernel_algorithm:
            yield (
                f"flow {flow.index} ran {figures.algorithms}, not {flow.kernel_algorithm}; "
                f"make it available on {flow.sender} with labctl provision"
            )


def _kernel(trial: Measurement) -> Iterator[str]:
    for name, host in trial.manifest.topology.hosts.items():
        if host.kernel and trial.kernels[name] != host.kernel:
            yield f"{name} ran {trial.kernels[name]}, not {host.kernel}; find out why it rebooted"


def _route(trial: Measurement) -> Iterator[str]:
    for figures in trial.flows:
        flow = figures.flow
        wanted = trial.manifest.topology.hosts[flow.sender].interface
        if figures.interface != wanted:
            yield (
                f"{flow.sender} reaches {flow.receiver} through {figures.interface}, not {wanted}; "
                "correct labctl_routes, and run labctl provision"
            )


def _link(trial: Measurement) -> Iterator[str]:
    for host in trial.lost_link:
        yield f"{host} lost its link or rebooted in mid-trial; check its cable and its log"
    if not trial.received_bytes:
        yield "no data arrived; check the path with labctl doctor"


def _emulator(trial: Measurement) -> Iterator[str]:
    topology, link = trial.manifest.topology, trial.manifest.trial.setup.link
    if not isinstance(topology.path, Netem):
        return
    sent = trial.qdisc_bytes[topology.path.host]
    for devices in netem.forward_stages(topology.path, link, topology.bare_rtt_s):
        if sum(sent.get((device, "netem"), 0) for device in devices) < trial.received_bytes:
            yield (
                f"data went past the netem on {', '.join(devices)} of {topology.path.host}, or "
                "that was removed; check the flows' direction, the ports, and NetworkManager"
            )


def _window(trial: Measurement) -> Iterator[str]:
    for figures in trial.flows:
        flow = figures.flow
        for host, key, buffer in (
            (flow.sender, "wmem_max", figures.send_buffer),
            (flow.receiver, "rmem_max", figures.receive_buffer),
        ):
            # The kernel grants twice the request, or twice its limit.
            if flow.window_bytes and buffer < 2 * flow.window_bytes:
                yield (
                    f"net.core.{key} on {host} clamped the window of {flow.window_bytes} bytes "
                    f"to {buffer // 2}; raise it under 'tuning'"
                )


def _memory(trial: Measurement) -> Iterator[str]:
    for host in trial.short_of_memory:
        yield f"TCP ran short of memory on {host}; raise net.ipv4.tcp_mem under 'tuning'"


def _rtt(trial: Measurement) -> Iterator[str]:
    link, topology = trial.manifest.trial.setup.link, trial.manifest.topology
    if link.rtt_s is None:
        return
    # `0ms` adds nothing, but cannot stand for a path that is long by itself.
    expected = link.rtt_s or (topology.bare_rtt_s if topology.bare_rtt_s < _LONGEST_LAN_S else 0)
    rates = filter(None, (link.rate_bps, link.access_bps))
    on_the_wire = sum((ping.PROBE_BYTES + ETHERNET_FRAMING) * 8 / rate for rate in rates)
    # A short bare path's round trip is mostly its hosts' own, and varies by about as much.
    noise_s = _RTT_SLACK_S + min(topology.bare_rtt_s, _MOST_BARE_NOISE_S)
    allowed = expected * _RTT_TOLERANCE + noise_s + on_the_wire
    for figures in trial.flows:
        if abs(figures.idle_rtt_s - expected) > allowed:
            yield (
                f"{figures.flow.sender} measured an idle RTT of {figures.idle_rtt_s * 1e3:.2f} ms, "
                f"not {expected * 1e3:.2f} ms; check the emulator and the route"
            )


def _mtu(trial: Measurement) -> Iterator[str]:
    link = trial.manifest.trial.setup.link
    mtu = link.packet_bytes
    for sender, receiver in trial.blocked_at_full_size:
        yield f"a {mtu}-byte packet from {sender} does not reach {receiver}; check each link's MTU"
    for figures in trial.flows:
        for used in {socket.path_mtu for socket in figures.sending}:
            if used < mtu or (link.mtu and used > mtu):
                yield f"{figures.flow.sender} used MTU {used}, not {mtu}; check its route"


def _timing(trial: Measurement) -> Iterator[str]:
    duration_s = trial.manifest.trial.setup.duration_s
    for figures in trial.flows:
        flow = figures.flow
        allowed = max(_LATE_SLACK_S, (duration_s - flow.start_s) * _LATE_TOLERANCE)
        for what, host, late_s in (
            ("started", flow.sender, figures.start_late_s),
            ("was last sampled", flow.receiver, figures.end_s - duration_s),
        ):
            if late_s > allowed:
                yield f"flow {flow.index} {what} {late_s * 1e3:.0f} ms late; unload {host}"


def _line_rate(trial: Measurement) -> Iterator[str]:
    rate = trial.manifest.trial.setup.link.rate_bps
    if rate is None:
        return
    mtu = max(socket.path_mtu for figures in trial.flows for socket in figures.sending)
    ceiling = rate * (mtu - _IP_AND_TCP_HEADERS) / (mtu + ETHERNET_FRAMING)
    if trial.goodput_bps > ceiling * (1 + _LINE_RATE_TOLERANCE):
        yield (
            f"{trial.goodput_bps / 1e6:.1f} Mbit/s is more than the {ceiling / 1e6:.1f} that the "
            "link can carry; check that the traffic crosses the bottleneck"
        )


CHECKS: dict[CheckName, Callable[[Measurement], Iterator[str]]] = {
    "algorithm": _algorithm,
    "kernel": _kernel,
    "route": _route,
    "link": _link,
    "emulator": _emulator,
    "window": _window,
    "memory": _memory,
    "rtt": _rtt,
    "mtu": _mtu,
    "timing": _timing,
    "line-rate": _line_rate,
}


def faults(trial: Measurement) -> dict[str, str]:
    """What each failed check found."""
    found = {name: "; ".join(dict.fromkeys(check(trial))) for name, check in CHECKS.items()}
    return {name: text for name, text in found.items() if text}
