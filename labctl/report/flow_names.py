"""Flows by what tells them apart: what they run, their hosts, their direction or their RTT."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import pandas as pd

from labctl.results.study import Observation, Record, StudiedCell, are_unlike

Names = dict[int, str]
"""By the flow's number."""


def is_short(flow: Record) -> bool:
    """Whether it is many transfers, and not one of a set size."""
    return _has(flow, "finished_transfers") and not _has(flow, "size_bytes")


def what_it_runs(flow: Record) -> str:
    """'reno', 'scalable a=1/50 b=1/8', 'QUIC bbr', 'udp, cross traffic'."""
    name = _kind(flow)
    if (flow.get("streams") or 0) > 1:
        name += f", {flow['streams']:.0f} streams"
    return f"{name}, cross traffic" if flow.get("role") == "cross" else name


def names_in(cells: Iterable[StudiedCell]) -> Names:
    return names_of((cell.valid or cell.trials)[0] for cell in cells)


def names_of(trials: Iterable[Observation]) -> Names:
    """Each is true of that flow in all the trials: 'bbr', 'cubic from b', 'the flow from a'."""
    rows: dict[int, list[Record]] = defaultdict(list)
    for flow in sorted((f for trial in trials for f in trial.flows), key=lambda f: f["flow"]):
        rows[int(flow["flow"])].append(flow)

    def constant(fact: Callable[[Record], str]) -> Names:
        told = {number: set(map(fact, flows)) for number, flows in rows.items()}
        return {number: each.pop() if len(each) == 1 else "" for number, each in told.items()}

    kinds, senders = constant(_kind), constant(_from)
    names = {n: kinds[n] or f"the flow {senders[n] or f'number {n}'}" for n in rows}
    for fact in (_way, _rtt) if _differ_in_rtt(rows.values()) else (_way,):
        names = {n: f"{names[n]} {told}".rstrip() for n, told in constant(fact).items()}
    for told in map(constant, _FACTS):
        for alike in _namesakes(names):
            if len({told[number] for number in alike}) > 1:
                names |= {n: f"{names[n]} {told[n]}".rstrip() for n in alike}
    for number in (number for alike in _namesakes(names) for number in alike):
        names[number] = f"flow {number} ({names[number].removeprefix('the flow ')})"
    return names


def _namesakes(names: Names) -> list[list[int]]:
    numbers = defaultdict(list)
    for number, name in names.items():
        numbers[name].append(number)
    return [alike for alike in numbers.values() if len(alike) > 1]


def _has(flow: Record, column: str) -> bool:
    return not pd.isna(flow.get(column)) and flow[column] != ""


def _kind(flow: Record) -> str:
    texts = {key: value for key, value in flow.items() if isinstance(value, str) and value}
    protocol, algorithm = texts.get("protocol", "tcp"), texts.get("algorithm")
    words = [
        protocol.replace("quic", "QUIC") if protocol != "tcp" or not algorithm else "",
        algorithm,
    ]
    if is_short(flow):
        words.append("requests" if _has(flow, "request_bytes") else "short flows")
    elif _has(flow, "on_s"):
        words.append("on and off")
    elif _has(flow, "pace_bps"):
        words.insert(0, "paced")
    return " ".join(filter(None, [*words, texts.get("parameters")]))


def _way(flow: Record) -> str:
    return "going back" if flow.get("direction") == "back" else ""


def _from(flow: Record) -> str:
    return f"from {flow['sender']}" if _has(flow, "sender") else ""


def _rtt(flow: Record) -> str:
    if not _has(flow, "idle_rtt_s"):
        return ""
    return f"with {flow['idle_rtt_s'] * 1e3:.0f} ms RTT"


def _differ_in_rtt(flows: Iterable[list[Record]]) -> bool:
    rtts_s = [rows[0]["idle_rtt_s"] for rows in flows if _has(rows[0], "idle_rtt_s")]
    return are_unlike(rtts_s)


def _told(column: str, words: Callable[[Record], str]) -> Callable[[Record], str]:
    return lambda flow: words(flow) if _has(flow, column) else ""


_FACTS: list[Callable[[Record], str]] = [
    _from,
    _told("via", lambda flow: f"via {flow['via']}"),
    _told("receiver", lambda flow: f"to {flow['receiver']}"),
    _told("streams", lambda flow: f"with {flow['streams']:.0f} streams" * (flow["streams"] > 1)),
    _told("ecn", lambda flow: "with ECN" if flow["ecn"] else "without ECN"),
    _told("start_s", lambda flow: f"starting at {flow['start_s']:g} s"),
    _told("tool", lambda flow: f"by {flow['tool']}"),
    lambda flow: "as cross traffic" if flow.get("role") == "cross" else "",
]
"""What is added to a name, in this order, for as long as two flows have the same one."""
