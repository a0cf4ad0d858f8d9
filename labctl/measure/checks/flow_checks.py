"""Validity checks: each yields what is wrong with a measured trial, and the cure."""

import re
from collections.abc import Callable, Iterable, Iterator

from labctl.measure.checks import capacity, host_checks, nic_checks, path_checks
from labctl.measure.measurement import Measurement
from labctl.plan.flows import message_bytes
from labctl.spec.settings import CheckName
from labctl.traffic.figures import FlowFigures
from labctl.traffic.generator import pace

_LATE_TOLERANCE, _LATE_SLACK_S, _TRANSFER_SLACK_S = 0.01, 0.02, 0.002
_UDP_TOLERANCE = 0.05
_LEAST_ROUND_TRIPS = 2


def _algorithm(trial: Measurement) -> Iterator[str]:
    for figures in trial.flows:
        flow = figures.flow
        if flow.kernel_algorithm and figures.algorithms != flow.kernel_algorithm:
            yield (
                f"flow {flow.index} ran {figures.algorithms}, not {flow.kernel_algorithm}; "
                f"make it available on {flow.sender} with labctl provision"
            )


def _kernel(trial: Measurement) -> Iterator[str]:
    for name, host in (
        pair for path in trial.manifest.topology.paths for pair in path.hosts.items()
    ):
        if host.kernel and trial.kernels[name] != host.kernel:
            yield f"{name} ran {trial.kernels[name]}, not {host.kernel}; find out why it rebooted"


def _link(trial: Measurement) -> Iterator[str]:
    for host in trial.lost_link:
        yield f"{host} lost its link or rebooted in mid-trial; check its cable and its log"
    if not trial.received_bytes:
        yield "no data arrived; check the path with labctl doctor"
    for figures in trial.flows:
        flow = figures.flow
        if figures.received_bytes or not trial.received_bytes or _too_brief(trial, figures):
            continue
        if flow.pace:
            yield f"no datagram of flow {flow.index} arrived; check firewalls"
        elif not flow.size_bytes:
            yield f"flow {flow.index} delivered nothing; start it earlier, or lengthen 'duration'"


def _too_brief(trial: Measurement, figures: FlowFigures) -> float:
    """The path's round trip under the earlier flows' load, if a late flow had too few of them."""
    flow = figures.flow
    earlier = (
        each.readings[-1].rtt_s or 0
        for each in trial.flows
        if each.flow.via[0] == flow.via[0] and each.flow.start_s < flow.start_s < each.end_s
    )
    rtt_s = max(earlier, default=0)
    is_brief = figures.end_s - flow.start_s < _LEAST_ROUND_TRIPS * rtt_s
    return rtt_s if is_brief and figures.completion_s is None and flow.role != "cross" else 0


def _window(trial: Measurement) -> Iterator[str]:
    for figures in trial.flows:
        flow = figures.flow
        for host, key, buffer in (
            (flow.sender, "wmem_max", figures.send_buffer),
            (flow.receiver, "rmem_max", figures.receive_buffer),
        ):
            # The kernel grants twice the request, or twice its limit.
            if buffer < 2 * (flow.grantable_window_bytes or 0):
                yield (
                    f"net.core.{key} on {host} clamped the window of {flow.window_bytes} bytes "
                    f"to {buffer // 2}; raise it under 'tuning'"
                )


def _memory(trial: Measurement) -> Iterator[str]:
    for host in trial.short_of_memory:
        yield f"TCP ran short of memory on {host}; raise net.ipv4.tcp_mem under 'tuning'"


def _timing(trial: Measurement) -> Iterator[str]:
    duration_s = trial.manifest.trial.setup.duration_s
    for figures in trial.flows:
        flow = figures.flow
        allowed = max(_LATE_SLACK_S, (duration_s - flow.start_s) * _LATE_TOLERANCE)
        if figures.completion_s:
            allowed = max(_TRANSFER_SLACK_S, figures.completion_s * _LATE_TOLERANCE)
        errors_s = trial.clock_errors_s if trial.usage else {}
        others_s = (error_s for host, error_s in errors_s.items() if host != flow.sender)
        skew_s = errors_s.get(flow.sender, 0) + max(others_s, default=0)
        if skew_s > allowed:
            yield (
                f"flow {flow.index} may have started {skew_s * 1e3:.0f} ms out of step with the "
                "other hosts, whose clocks are known no better; run labctl nearer to them"
            )
        is_lossy = trial.manifest.trial.setup.links[flow.via[0]].loss and not flow.size_bytes
        hasten = f"unload {flow.sender}{', or lower the loss' if is_lossy else ''}"
        for what, late_s, cure in (
            ("started", figures.start_late_s, hasten),
            ("was last sampled", figures.end_s - duration_s, f"unload {flow.receiver}"),
        ):
            if late_s > allowed:
                yield f"flow {flow.index} {what} {late_s * 1e3:.0f} ms late; {cure}"
        if rtt_s := _too_brief(trial, figures):
            yield (
                f"flow {flow.index} ran for less than two round trips of the loaded path "
                f"({rtt_s * 1e3:.0f} ms each); start it earlier, or lengthen 'duration'"
            )


def _size(trial: Measurement) -> Iterator[str]:
    for figures in trial.tested:
        flow = figures.flow
        if flow.total_bytes and figures.completion_s is None:
            yield (
                f"flow {flow.index} had delivered {figures.received_bytes:,} of "
                f"{flow.total_bytes:,} bytes at its deadline; lengthen 'duration'"
            )


def _udp_rate(trial: Measurement) -> Iterator[str]:
    for figures in trial.flows:
        flow, rate = figures.flow, figures.flow.pace
        if rate is None:
            continue
        datagram = message_bytes(flow, trial.manifest.trial.setup.links[flow.via[0]])
        slack = 2 * datagram + 2 * pace.step_s(rate.high_bps, datagram) * rate.high_bps / 8
        due_before, sent_before = 0.0, 0
        for time_s, sent in figures.sent:
            elapsed_s = min(time_s, trial.manifest.trial.setup.duration_s) - flow.start_s
            due = pace.bytes_due(rate.low_bps, rate.high_bps, rate.period_s, elapsed_s)
            wanted, got = due - due_before, sent - sent_before
            if abs(got - wanted) > wanted * _UDP_TOLERANCE + slack:
                yield (
                    f"flow {flow.index} sent {got / wanted:.0%} of its rate before {time_s:.2f} s; "
                    f"lower it, or unload {flow.sender}"
                )
                break
            due_before, sent_before = due, sent
        if figures.overflows:
            yield (
                f"{flow.receiver} had no room for {figures.overflows} datagrams of flow "
                f"{flow.index}; raise net.core.rmem_max under 'tuning'"
            )


CHECKS: dict[CheckName, Callable[[Measurement], Iterator[str]]] = {
    "algorithm": _algorithm,
    "kernel": _kernel,
    "route": path_checks.route,
    "link": _link,
    "emulator": path_checks.emulator,
    "events": path_checks.events,
    "window": _window,
    "memory": _memory,
    "rtt": path_checks.rtt,
    "mtu": path_checks.mtu,
    "timing": _timing,
    "line-rate": path_checks.line_rate,
    "capacity": capacity.capacity,
    "size": _size,
    "udp-rate": _udp_rate,
    "drops": host_checks.drops,
    "nic": host_checks.nic,
    "speed": nic_checks.speed,
    "pause": nic_checks.pause,
    "cpu": host_checks.cpu,
    "other-traffic": host_checks.other_traffic,
}


def _in_brief(findings: Iterable[str]) -> str:
    """A fault that many flows share is told once."""
    alike: dict[str, list[str]] = {}
    for finding in dict.fromkeys(findings):
        alike.setdefault(re.sub(r"^flow \d+ ", "flow ", finding), []).append(finding)
    told = []
    for first, *others in alike.values():
        numbers = ", ".join(other.split()[1] for other in others)
        told.append(f"{first} (likewise flow {numbers})" if others else first)
    return "; ".join(told)


def faults(trial: Measurement) -> dict[str, str]:
    """What each failed check found."""
    found = {name: _in_brief(check(trial)) for name, check in CHECKS.items()}
    return {name: text for name, text in found.items() if text}
