"""labctl's own queues for a bottleneck. A parameter that is not given has Linux's default."""

import math
from collections.abc import Callable, Mapping

from labctl.emulators.queue_parameters import (
    CHANCE,
    ECN,
    SIZE,
    TIME,
    Kind,
    count,
    flag,
    one_of,
    words_for,
)
from labctl.emulators.stage import ETHERNET_HEADER
from labctl.parts.queue import Queue
from labctl.plan.trial import Link
from labctl.spec.path import DEFAULT_QUEUE

Refusal = tuple[str, str] | None

_AMPLE_BYTES = 2**30  # so that the buffer is the only limit
_NEVER = "100s"
_USUAL_THRESHOLD_S = 0.001
_PACKET_UPKEEP_BYTES = 800  # about what the kernel needs to hold one

_MARKS = "Whether the queue marks packets with ECN instead of dropping them."
_TARGET = "The queueing delay that the queue aims for."
_TUPDATE = "How often the queue updates its chance of a drop."

_CODEL = {
    "target": TIME.described(_TARGET, "5ms"),
    "interval": TIME.described(
        "How long the delay may stay above `target` before a drop.", "100ms"
    ),
    "ecn": ECN.described(_MARKS, "false"),
    "ce_threshold": TIME.described("Also marks every ECN packet that has waited this long."),
}
_PIE = {
    "target": TIME.described(_TARGET, "15ms"),
    "tupdate": TIME.described(_TUPDATE, "15ms"),
    "alpha": count(0, 32).described("How strongly it reacts to a delay above `target`.", "2"),
    "beta": count(0, 32).described("How strongly it reacts to a growing delay.", "20"),
    "ecn": ECN.described(_MARKS, "false"),
}
_FAIR = {
    "flows": count(1, 65535).described("How many queues the flows are hashed into.", "1024"),
    "quantum": count(256, 2**20).described(
        "The bytes that a flow sends in its turn; by default one packet."
    ),
}
_FQ_CODEL = _CODEL | {"ecn": ECN.described(_MARKS, "true")} | _FAIR
_CAKE = {
    "rtt": TIME.described("The round trip that CAKE expects. It aims for 5% of that.", "100ms"),
    "isolate": one_of(
        *("triple-isolate", "flows", "hosts", "srchost", "dsthost"),
        *("dual-srchost", "dual-dsthost", "flowblind"),
    ).described("Whether the link is shared among flows, hosts or both.", "triple-isolate"),
    "ack_filter": flag("ack-filter", "no-ack-filter").described(
        "Whether CAKE drops an ACK that a newer ACK makes needless.", "false"
    ),
}
_DUALPI2 = {
    "target": TIME.described("The delay that the queue for classic traffic aims for.", "15ms"),
    "tupdate": TIME.described(_TUPDATE, "16ms"),
    "step_thresh": TIME.described("The delay above which the L4S queue marks packets.", "1ms"),
    "coupling_factor": count(1, 255).described(
        "How strongly congestion in the classic queue raises the marking in the L4S queue.", "2"
    ),
    "any_ect": flag("any_ect", "l4s_ect").described(
        "Whether packets with ECT(0) take the L4S queue too, beside those with ECT(1).", "false"
    ),
}
_RED = {
    "min": SIZE.described("The mean length at which drops begin. By default a third of `max`."),
    "max": SIZE.described(
        "The mean length at which the chance of a drop reaches `probability`. By default three "
        "times `min`, or a quarter of the buffer if you give neither."
    ),
    "probability": CHANCE.described("The chance of a drop at `max`.", "2%"),
    "ecn": flag("ecn").described(_MARKS, "false"),
    "harddrop": flag("harddrop").described("Whether it drops above `max`, even with ECN.", "false"),
    "adaptive": flag("adaptive").described("Whether it adjusts `probability` itself.", "false"),
}
_THRESHOLD = {
    "size": SIZE.described("The threshold as a length, such as `20 packets`, instead of `delay`."),
    "delay": TIME.described("The threshold as a waiting time.", "1ms"),
}


def _frame(link: Link) -> int:
    return link.packet_bytes + ETHERNET_HEADER


def _buffer_bytes(link: Link) -> int:
    return min((link.buffer_packets or 0) * _frame(link), 2**31)


def _drop_tail(link: Link) -> str:
    return f"pfifo limit {link.buffer_packets}"


def _single(kind: str, parameters: Mapping[str, Kind]) -> Callable[[Link], str]:
    return lambda link: f"{kind} limit {link.buffer_packets} {words_for(link, parameters)}"


def _fair(kind: str, parameters: Mapping[str, Kind]) -> Callable[[Link], str]:
    def qdisc(link: Link) -> str:
        words = words_for(link, {**parameters, **_FAIR}, quantum=_frame(link))
        return f"{kind} limit {link.buffer_packets} {words} memory_limit {_AMPLE_BYTES}"

    return qdisc


def _cake(link: Link) -> str:
    """It limits memory, and not packets."""
    memory = (link.buffer_packets or 0) * (link.packet_bytes + _PACKET_UPKEEP_BYTES)
    return f"cake unlimited memlimit {min(memory, 2**31)} {words_for(link, _CAKE)}"


def _dualpi2(link: Link) -> str:
    limits = f"limit {link.buffer_packets} memlimit {_AMPLE_BYTES}"
    return f"dualpi2 {limits} {words_for(link, _DUALPI2)}"


def _red_thresholds(link: Link) -> tuple[int, int]:
    """By default as tc has them: a quarter of the buffer, and a third of that."""
    given = {key: int(link.queue_parameters.get(key, 0)) for key in ("min", "max")}
    high = given["max"] or 3 * given["min"] or _buffer_bytes(link) // 4
    return given["min"] or high // 3, high


def _red_burst(link: Link) -> int:
    """The packets that may come at once without a drop, which sets how slow RED's mean is."""
    low, high = _red_thresholds(link)
    return math.ceil((2 * low + high) / (3 * _frame(link)))


def _red(link: Link) -> str:
    low, high = _red_thresholds(link)
    return (
        f"red limit {_buffer_bytes(link)} avpkt {_frame(link)} burst {_red_burst(link)} "
        f"bandwidth {link.rate_bps}bit {words_for(link, _RED, min=low, max=high, probability=0.02)}"
    )


def _red_refusal(link: Link) -> Refusal:
    (low, high), burst = _red_thresholds(link), _red_burst(link)
    if link.queue_parameters.get("min") == 0 or link.queue_parameters.get("max") == 0:
        return "min", "write sizes above 0, such as '20 packets'"
    if not link.packet_bytes <= low < high <= _buffer_bytes(link):
        return "max", (
            f"RED would act from {low:,} to {high:,} bytes of a buffer of {_buffer_bytes(link):,}; "
            "give a 'min' of a packet or more, a larger 'max', and a 'buffer' that holds it"
        )
    # The mean is kept in 32 bits, shifted by the bits of its weight, which tc picks like this.
    spare = burst + 1 - low / _frame(link)
    shifts = (bits for bits in range(1, 32) if spare <= (1 - (1 - 2**-bits) ** burst) * 2**bits)
    if high.bit_length() + next(shifts, 32) >= 32:
        return "max", f"Linux's RED cannot average {high:,} bytes; write a 'max' of 1MB or less"
    return None


def _threshold(link: Link) -> str:
    """CoDel marks at a threshold, and with such a target does nothing else."""
    marking = TIME.words("ce_threshold", max(_threshold_packets(link) * _packet_s(link), 1e-6))
    return f"codel limit {link.buffer_packets} target {_NEVER} interval {_NEVER} {marking}"


def _threshold_packets(link: Link) -> float:
    given = link.queue_parameters
    if "size" in given:
        return int(given["size"]) / link.packet_bytes
    return float(given.get("delay", _USUAL_THRESHOLD_S)) / _packet_s(link)


def _packet_s(link: Link) -> float:
    return link.model_copy(update={"access_bps": None}).wire_s(link.packet_bytes)


def _threshold_refusal(link: Link) -> Refusal:
    given = link.queue_parameters
    if "size" in given and "delay" in given:
        return "size", "'delay' is given too; keep one"
    if "size" in given and link.trace:
        return "size", "this needs a steady rate; give the threshold as a 'delay'"
    if _threshold_packets(link) >= (link.buffer_packets or 0) and not link.trace:
        return "size" if "size" in given else "delay", (
            f"the buffer of {link.buffer_packets} packets would be full before any mark; lower "
            "the threshold, or raise 'buffer'"
        )
    return None


def _managed(
    name: str, qdisc: Callable[[Link], str], parameters: Mapping[str, Kind], description: str
) -> Queue:
    modules = (f"sch_{name}",)
    return Queue(
        name, qdisc, modules, parameters=parameters, gives_way=True, description=description
    )


PARTS = [
    Queue(
        DEFAULT_QUEUE,
        _drop_tail,
        aliases=("tail-drop", "pfifo"),
        description="Sends packets in order, and drops those that arrive when the buffer is full.",
    ),
    Queue(
        "fq_codel",
        _fair("fq_codel", _CODEL),
        ("sch_fq_codel",),
        parameters=_FQ_CODEL,
        description="Gives each flow a CoDel queue of its own, and serves the flows in turn.",
    ),
    _managed(
        "codel",
        _single("codel", _CODEL),
        _CODEL,
        "Drops packets when their delay in the queue has stayed above a target.",
    ),
    _managed(
        "pie",
        _single("pie", _PIE),
        _PIE,
        "Drops packets at random, with a chance that it adjusts to hold a target delay.",
    ),
    _managed(
        "fq_pie",
        _fair("fq_pie", _PIE),
        _PIE | _FAIR,
        "Gives each flow a PIE queue of its own, and serves the flows in turn.",
    ),
    _managed(
        "cake",
        _cake,
        _CAKE,
        "Shares the link among hosts and flows, and keeps delay low. It always marks ECN packets.",
    ),
    Queue(
        "red",
        _red,
        ("sch_red",),
        parameters=_RED,
        refusal=_red_refusal,
        gives_way=True,
        description="Drops packets at random, more often as the mean length of the queue grows.",
    ),
    Queue(
        "dualpi2",
        _dualpi2,
        ("sch_dualpi2",),
        parameters=_DUALPI2,
        gives_way=True,
        since="6.17",
        description="Has a short queue for low-latency (L4S) traffic, and another for classic "
        "traffic. It always marks ECN packets.",
    ),
    Queue(
        "threshold",
        _threshold,
        ("sch_codel",),
        parameters=_THRESHOLD,
        refusal=_threshold_refusal,
        gives_way=True,
        description="Marks every ECN packet that has waited longer than a threshold, as DCTCP "
        "expects. It drops packets only when the buffer is full.",
    ),
]
