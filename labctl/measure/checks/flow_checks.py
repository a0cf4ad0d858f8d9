"""The validity checks that ask whether each flow ran as the experiment says."""

from collections.abc import Iterator

from labctl.measure.checks import transfer_checks
from labctl.measure.measurement import Measurement
from labctl.parts.check import Fault
from labctl.plan.flows import message_bytes
from labctl.traffic.figures import FlowFigures
from labctl.traffic.generator.pace import bytes_due, step_s, time_on_s

_LATE_TOLERANCE, _LATE_SLACK_S, _TRANSFER_SLACK_S = 0.01, 0.02, 0.002
_UDP_TOLERANCE = 0.05
_LEAST_ROUND_TRIPS = 2
# Linux paces a connection only after its first ten packets, and then in bundles.
_PACE_TOLERANCE, _UNPACED_PACKETS, _BUNDLE_BYTES = 0.01, 12, 2**16
_LEAST_ECN_SHARE_UNDER_LOAD = 0.9
_ECN_CURE = (
    "see that both hosts allow ECN; where handshakes get lost, set net.ipv4.tcp_ecn_fallback to 0 "
    "under 'tuning'"
)


def algorithm(trial: Measurement) -> Iterator[Fault]:
    """Each flow ran the congestion control that you asked for.

    The check fails if a socket ran another algorithm. It also fails if Explicit Congestion
    Notification (ECN) was not as `ecn` asked, or if DCTCP fell back to Reno for lack of ECN. Among
    files and short flows, a tenth of the connections may lack ECN.

    What to do: make the algorithm available with `labctl provision`. For ECN, see that both hosts
    allow it, and that nothing on the path changes TCP's flags.
    """
    for figures in trial.flows:
        flow = figures.flow
        ran = set(figures.algorithms.replace("dctcp-reno", "dctcp").split("+"))
        if flow.kernel_algorithm and ran != {flow.kernel_algorithm}:
            yield Fault(
                f"flow {flow.index} ran {figures.algorithms}, not {flow.kernel_algorithm}",
                cure=f"make it available on {flow.sender} with labctl provision"
                + ("" if figures.wire_bytes is None else f", and see that {flow.tool} sets it"),
            )
        yield from _ecn(figures)


def _ecn(figures: FlowFigures) -> Iterator[Fault]:
    flow, share = figures.flow, figures.ecn_share
    if share is None:
        return
    fell_back = "dctcp-reno" in figures.algorithms
    # Linux sends a lost SYN again without ECN, which is part of life for a flow under load.
    least_share = _LEAST_ECN_SHARE_UNDER_LOAD if flow.connects_late else 1
    if (flow.ecn or fell_back) and share < least_share:
        effect = ", so DCTCP fell back to Reno" if fell_back else ""
        yield Fault(
            f"{1 - share:.0%} of flow {flow.index}'s connections had no ECN{effect}", _ECN_CURE
        )
    elif flow.accurate_ecn and figures.accurate_ecn_share < least_share:
        yield Fault(
            f"{1 - figures.accurate_ecn_share:.0%} of flow {flow.index}'s connections had "
            "classic ECN in place of AccECN",
            cure="see that nothing on the path changes TCP's flags",
        )
    if share and flow.ecn is False:
        yield Fault(
            f"flow {flow.index} negotiated ECN, in spite of 'ecn: false'",
            cure=f"use an algorithm that does not need it, and see to net.ipv4.tcp_ecn on "
            f"{flow.sender}",
        )


def kernel(trial: Measurement) -> Iterator[Fault]:
    """Each host still ran the kernel that labctl had prepared.

    The check fails if a host's kernel has changed since its block of trials began.

    What to do: find out why the host rebooted.
    """
    for name, host in (
        pair for path in trial.manifest.topology.by_link for pair in path.hosts.items()
    ):
        if host.kernel and trial.kernels[name] != host.kernel:
            yield Fault(
                f"{name} ran {trial.kernels[name]}, not {host.kernel}",
                cure="find out why it rebooted",
            )


def link(trial: Measurement) -> Iterator[Fault]:
    """The links stayed up, and data arrived.

    The check fails if:

    - a test interface lost its carrier, or a host rebooted, during the trial;
    - no data arrived at all, or none of one flow.

    What to do: look at the cable, the host's log and any firewall, and run `labctl doctor`. If a
    late flow delivered nothing, start it earlier or lengthen `duration`.
    """
    for host in trial.lost_link:
        yield Fault(
            f"{host} lost its link or rebooted in mid-trial", cure="check its cable and its log"
        )
    if not trial.received_bytes:
        yield Fault("no data arrived", cure="check the path with labctl doctor")
    for figures in trial.flows:
        flow = figures.flow
        if figures.received_bytes or not trial.received_bytes or _too_brief(trial, figures):
            continue
        if flow.pace:
            yield Fault(f"no datagram of flow {flow.index} arrived", cure="check firewalls")
        elif not flow.size_bytes:
            yield Fault(
                f"flow {flow.index} delivered nothing",
                cure="start it earlier, or lengthen 'duration'",
            )


def _too_brief(trial: Measurement, figures: FlowFigures) -> float:
    """The path's round trip under the earlier flows' load, if a late flow had too few of them."""
    flow = figures.flow
    earlier = (
        each.readings[-1].rtt_s or 0
        for each in trial.flows
        if each.flow.via[0] == flow.via[0] and each.flow.start_s < flow.start_s < each.end_s
    )
    rtt_s = max(earlier, default=0)
    is_brief = figures.end_s - flow.start_s < _LEAST_ROUND_TRIPS * rtt_s and not flow.sizes
    return rtt_s if is_brief and figures.completion_s is None and flow.role != "cross" else 0


def window(trial: Measurement) -> Iterator[Fault]:
    """The sockets got the `window` that you asked for.

    The check fails if `net.core.wmem_max` at the sender, or `net.core.rmem_max` at the receiver,
    cut the socket buffer down.

    What to do: raise that sysctl under `tuning`.
    """
    for figures in trial.flows:
        flow = figures.flow
        for host, key, buffer in (
            (flow.sender, "wmem_max", figures.send_buffer),
            (flow.receiver, "rmem_max", figures.receive_buffer),
        ):
            # The kernel grants twice the request, or twice its limit.
            if buffer < 2 * (flow.grantable_window_bytes or 0):
                yield Fault(
                    f"net.core.{key} on {host} clamped the window of {flow.window_bytes} "
                    f"bytes to {buffer // 2}",
                    cure="raise it under 'tuning'",
                )


def memory(trial: Measurement) -> Iterator[Fault]:
    """TCP had enough memory.

    The check fails if TCP came under memory pressure on a host.

    What to do: raise `net.ipv4.tcp_mem` under `tuning`.
    """
    for host in trial.short_of_memory:
        yield Fault(
            f"TCP ran short of memory on {host}", cure="raise net.ipv4.tcp_mem under 'tuning'"
        )


def timing(trial: Measurement) -> Iterator[Fault]:
    """The flows started and ended on time.

    A flow may be late by 20 ms, or by 2 ms if it is a transfer that finished. It may be late by 1%
    of its time if that is more. The check fails if:

    - the start of a flow, or its last sample, was later than that;
    - labctl did not know the clocks of the hosts that precisely;
    - a flow that started after others ran for less than two round trips of the loaded path;
    - over 1% of short flows or requests began more than 10 ms late;
    - the listening queue of a receiver of short flows overflowed.

    What to do: take other work off the host that the reason names. For the clocks, run labctl
    nearer to the hosts. Give a brief flow more time. For the listening queue, raise
    `net.core.somaxconn` under `tuning`.
    """
    for figures in trial.flows:
        flow = figures.flow
        duration_s = flow.last_s(trial.manifest.trial.setup.duration_s)
        yield from transfer_checks.late_launches(trial, figures)
        allowed = max(_LATE_SLACK_S, (duration_s - flow.start_s) * _LATE_TOLERANCE)
        if figures.completion_s:
            allowed = max(_TRANSFER_SLACK_S, figures.completion_s * _LATE_TOLERANCE)
        errors_s = trial.clock_errors_s if trial.usage else {}
        others_s = (error_s for host, error_s in errors_s.items() if host != flow.sender)
        skew_s = errors_s.get(flow.sender, 0) + max(others_s, default=0)
        if skew_s > allowed:
            yield Fault(
                f"flow {flow.index} may have started {skew_s * 1000.0:.0f} ms out of step "
                "with the other hosts, whose clocks are known no better",
                cure="run labctl nearer to them",
            )
        is_lossy = (
            trial.manifest.trial.setup.links[flow.via[0]].round_trip_loss and not flow.connects_late
        )
        hasten = f"unload {flow.sender}{', or lower the loss' if is_lossy else ''}"
        for what, late_s, cure in (
            ("started", figures.start_late_s, hasten),
            ("was last sampled", figures.end_s - duration_s, f"unload {flow.receiver}"),
        ):
            if late_s > allowed:
                yield Fault(f"flow {flow.index} {what} {late_s * 1000.0:.0f} ms late", cure=cure)
        if rtt_s := _too_brief(trial, figures):
            yield Fault(
                f"flow {flow.index} ran for less than two round trips of the loaded path "
                f"({rtt_s * 1000.0:.0f} ms each)",
                cure="start it earlier, or lengthen 'duration'",
            )


def size(trial: Measurement) -> Iterator[Fault]:
    """The transfers finished in time.

    Cross traffic is not checked. For the other flows, the check fails if:

    - a flow had not delivered all its files by the end of `duration`;
    - none of a flow's short flows or responses finished;
    - over 5% of the short flows, and more than 10 of them, were unfinished although they had
      already run for longer than the median completion time.

    What to do: lengthen `duration`, or offer less traffic. If you waive this check, the goodput is
    that of the part that arrived, and labctl also accepts a `size` that cannot arrive in time.
    """
    for figures in trial.tested:
        flow = figures.flow
        yield from transfer_checks.unfinished(figures)
        if flow.total_bytes and figures.completion_s is None:
            yield Fault(
                f"flow {flow.index} had delivered {figures.received_bytes:,} of "
                f"{flow.total_bytes:,} bytes at its deadline",
                cure="lengthen 'duration'",
            )


def pace(trial: Measurement) -> Iterator[Fault]:
    """A flow with a `pace` kept to it.

    The check fails if, at any sample, the flow had delivered over 1% more than its pace allows.
    Linux does not pace the first packets of a connection, so those are excused, and so is one burst
    of 64 KiB for each stream.

    What to do: use an algorithm that heeds pacing, and Linux 4.20 or later on the sender.
    """
    # From the start, since data that waited behind a loss is delivered all at once.
    for figures in trial.flows:
        flow = figures.flow
        if not flow.pacing_bps:
            continue
        packet_bytes = trial.manifest.trial.setup.links[flow.via[0]].packet_bytes
        slack = flow.streams * (flow.count * _UNPACED_PACKETS * packet_bytes + _BUNDLE_BYTES)
        for reading in figures.readings:
            due = flow.pacing_bps / 8 * (reading.time_s - flow.start_s)
            if reading.received_bytes > due * (1 + _PACE_TOLERANCE) + slack:
                yield Fault(
                    f"flow {flow.index} had delivered {reading.received_bytes / due:.0%} of its "
                    f"pace by {reading.time_s:.2f} s",
                    cure=f"it needs an algorithm that heeds it, and Linux 4.20 on {flow.sender}",
                )
                break


def udp_rate(trial: Measurement) -> Iterator[Fault]:
    """Each UDP flow was sent at its `rate`.

    The check fails if the sender was more than 5% off its rate in any interval, or if the receiving
    socket overflowed.

    What to do: lower the rate, or take other work off the sender. For an overflow, raise
    `net.core.rmem_max` under `tuning`.
    """
    for figures in trial.flows:
        flow, rate = figures.flow, figures.flow.pace
        if rate is None:
            continue
        datagram = message_bytes(flow, trial.manifest.trial.setup.links[flow.via[0]])
        slack = 2 * datagram + 2 * step_s(rate.high_bps, datagram) * rate.high_bps / 8
        due_before, sent_before = 0.0, 0
        for time_s, sent in figures.sent:
            elapsed_s = (
                min(time_s, flow.last_s(trial.manifest.trial.setup.duration_s)) - flow.start_s
            )
            on_s = time_on_s(elapsed_s, flow.on_s or 0, flow.off_s or 0)
            due = bytes_due(rate.low_bps, rate.high_bps, rate.period_s, on_s)
            wanted, got = due - due_before, sent - sent_before
            if abs(got - wanted) > wanted * _UDP_TOLERANCE + slack:
                what = f"{got / wanted:.0%} of its rate" if wanted else "in its rest"
                yield Fault(
                    f"flow {flow.index} sent {what} before {time_s:.2f} s",
                    cure=f"lower it, or unload {flow.sender}",
                )
                break
            due_before, sent_before = due, sent
        if figures.overflows:
            yield Fault(
                f"{flow.receiver} had no room for {figures.overflows} datagrams of flow "
                f"{flow.index}",
                cure="raise net.core.rmem_max under 'tuning'",
            )
