"""Settle what is left open of a trial until its hosts are known, and what is expected of it."""

import math
from collections.abc import Iterator

from labctl.instruments import ping
from labctl.parts import registry
from labctl.parts.check import Check
from labctl.parts.metric import Metric
from labctl.parts.queue import Queue
from labctl.plan.opening import opening_times
from labctl.plan.trial import METHOD, Setup, Trial
from labctl.spec.topology import Topology
from labctl.store.trial_folder import PHASES, AddedPart, Manifest

_PHASE_TIMEOUT_S = 60


def manifest_of(trial: Trial, topology: Topology, testbed: str) -> Manifest:
    wired = topology.by_link
    links = [link.at_mtu(each.mtu) for link, each in zip(trial.setup.links, wired, strict=True)]
    setup = trial.setup.model_copy(update={"link": links[0], "other_links": links[1:]})
    rtts_s = [
        each.idle_rtt_s(link.rtt_s) + setup.longest_added_rtt_s(link)
        for link, each in zip(links, wired, strict=True)
    ]
    opens_s = opening_times(setup, rtts_s, topology.launch_s)
    trial = trial.model_copy(update={"setup": setup, "method": METHOD, "opens_s": opens_s})
    return Manifest(
        testbed=testbed,
        trial=trial,
        topology=topology,
        timeouts_s=_timeouts_s(trial, rtts_s),
        expected=[
            each.path.driver.expected(own, each)
            for own, each in zip(setup.by_link, wired, strict=True)
        ],
        checks=list(registry.all_of(Check)),
        added_parts=list(_added_parts(setup, topology)),
    )


def _timeouts_s(trial: Trial, rtts_s: list[float]) -> dict[str, int]:
    timeouts = dict.fromkeys(PHASES, _PHASE_TIMEOUT_S)
    for own, rtt_s in zip(trial.setup.by_link, rtts_s, strict=True):
        timeouts["probe"] += len(own.receivers) * ping.longest_probe_s(own, rtt_s)
        if own.ping_s:
            timeouts["collect"] += len(own.receivers) * ping.longest_queued_s(own, rtt_s)
    timeouts["go"] += math.ceil(trial.lead_s + trial.setup.duration_s)
    return timeouts


def _added_parts(setup: Setup, topology: Topology) -> Iterator[AddedPart]:
    parts = registry.current()
    used = [
        *(flow.driver for flow in setup.flows),
        *(each.path.driver for each in topology.by_link),
        *(parts.all(Queue)[link.queue] for link in setup.links),
        *parts.all(Check).values(),
        *parts.all(Metric).values(),
    ]
    for part in dict.fromkeys(used):
        if plugin := parts.origin(part):
            yield AddedPart(
                kind=part.kind, name=part.name, plugin=plugin.name, digest=plugin.digest
            )
