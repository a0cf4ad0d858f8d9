"""How a run was made: its topology and its settings, as its trials recorded them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from labctl.plan.trial import Event, Link
from labctl.report.flow_names import what_it_runs
from labctl.report.wording import count, listed, span
from labctl.results.study import Study
from labctl.spec.path import PROPERTIES
from labctl.store.trial_folder import Manifest

_MOST_VALUES = 8

Facts = dict[str, str]


@dataclass(frozen=True)
class Diagram:
    senders: Facts
    paths: dict[str, Facts]
    receivers: Facts


def diagram(study: Study) -> Diagram | None:
    if not (manifests := _manifests(study)):
        return None
    flows = [flow for cell in study.cells for flow in cell.trials[0].flows]
    topologies = (each for manifest in manifests for each in manifest.topology.by_link)
    hosts = [each for topology in topologies for each in topology.hosts.items()]
    ends = _gathered((name, f"{host.interface} {host.address}") for name, host in hosts)
    extras = (each for manifest in manifests for each in manifest.trial.setup.extra_rtts_s.items())
    for name, text in _gathered((name, f"{rtt_s * 1e3:g} ms") for name, rtt_s in extras).items():
        ends[name] = f"{ends.get(name, '')}\nextra RTT {text}"
    sent = _gathered((flow["sender"], what_it_runs(flow).partition(",")[0]) for flow in flows)
    return Diagram(
        senders={name: f"{ends.get(name, '')}\n{what}" for name, what in sent.items()},
        paths=_paths(manifests),
        receivers={flow["receiver"]: ends.get(flow["receiver"], "") for flow in flows},
    )


def in_brief(study: Study) -> str:
    """Who sent to whom, for how long and over what."""
    if not (manifests := _manifests(study)):
        return ""
    setups = [manifest.trial.setup for manifest in manifests]
    flows = [flow for setup in setups for flow in setup.flows]
    senders = listed(dict.fromkeys(flow.sender for flow in flows))
    receivers = listed(dict.fromkeys(flow.receiver for flow in flows))
    seconds = span([f"{each:g}" for each in sorted(setup.duration_s for setup in setups)])
    links = [setup.link for setup in setups]
    facts = []
    for key, name in (("rate", "rate"), ("rtt", "RTT"), ("loss", "random loss")):
        stated = [link.properties.get(key, 0 if key == "loss" else None) for link in links]
        values = sorted(value for value in stated if value is not None)
        if any(values) and len(values) == len(links):
            facts.append(f"{name} {span([PROPERTIES[key].text(value) for value in values])}")
    is_plain = facts and not any(setup.other_links or setup.link.trace for setup in setups)
    path = f", over a path of {listed(facts)}" if is_plain else ""
    return f"Traffic went from {senders} to {receivers}, in trials of {seconds} s{path}."


def settings(study: Study) -> Facts:
    facts = []
    for record in study.records:
        facts += [("Testbed", record.testbed), ("Inventory", record.inventory)]
        facts += [("Experiment", record.experiment), ("Started", record.created)]
        facts += [
            ("Seed", str(record.seed) if record.experiment else ""),
            ("labctl", record.labctl),
        ]
    facts += [("Kernel", t.row["kernel"]) for t in study.trials if isinstance(t.row["kernel"], str)]
    facts += [fact for manifest in _manifests(study) for fact in _code(manifest)]
    flows = (flow for cell in study.cells for flow in cell.trials[0].flows)
    facts += [("Tool", flow["tool"]) for flow in flows if isinstance(flow["tool"], str)]
    setups = [manifest.trial.setup for manifest in _manifests(study)]
    if any(setup.stall_s for setup in setups):
        facts += [("Senders' stalls", f"{setup.stall_s * 1e3:g} ms") for setup in setups]
    if any(setup.coalesce for setup in setups):
        facts += [("Packets", "coalesced" if setup.coalesce else "single") for setup in setups]
    for setup in setups:
        facts += [("Duration", f"{setup.duration_s:g} s"), ("Interval", f"{setup.interval_s:g} s")]
        facts += [("Warm-up", f"{setup.warmup_s:g} s")]
        for flow in setup.flows:
            window = f"{flow.window_bytes:,} bytes" if flow.window_bytes else "autotuned"
            facts += [
                ("Window", window),
                ("Streams a flow", str(flow.streams)),
            ]
    return _gathered(facts)


def _manifests(study: Study) -> list[Manifest]:
    return [cell.manifest for cell in study.cells if cell.manifest]


def _code(manifest: Manifest) -> Iterator[tuple[str, str]]:
    for code in (code for each in manifest.topology.code.values() for code in each):
        how = "built into the kernel" if code.built_in else "as a module"
        yield f"Code of {code.recipe}", f"{code.file} {how}, SHA-256 {code.sha256[:16]}"


def _paths(manifests: list[Manifest]) -> dict[str, Facts]:
    facts: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for manifest in manifests:
        for setup, topology in manifest.links:
            name = f"path {setup.link.label or setup.link.name or ''}".strip()
            if setup.link.is_back:
                name += ", back"
            path = topology.path
            facts[name] += [
                ("emulator", f"{path.emulator} on {path.host}" if path.host else path.emulator)
            ]
            facts[name] += _link(setup.link)
            facts[name] += [("events", _event(event)) for event in setup.events]
    return {name: _gathered(each) for name, each in facts.items()}


def _link(link: Link) -> Iterator[tuple[str, str]]:
    for key, value in link.properties.items():
        text = PROPERTIES[key].text(value)
        if key == "rate" and link.trace:
            peak = PROPERTIES[key].text(link.trace.peak_bps)
            text = f"the trace {link.trace.file}: {text} on average, and {peak} in its fastest ms"
        yield key, f"{text} (unverified)" if key in link.unverified else text
    yield "mtu", f"{link.packet_bytes:,} bytes"
    if "buffer" in link.emulated:
        yield "queue", link.queue_text


def _event(event: Event) -> str:
    changes = [f"{count(event.drop, 'packet')} dropped"] if event.drop else []
    for key, each in PROPERTIES.items():
        if (value := getattr(event, each.stored_as, None)) is not None:
            changes.append(f"{key} {each.text(value)}")
    return f"at {event.at_s:g} s, {', '.join(changes)}"


def _gathered(facts: Iterable[tuple[str, str]]) -> Facts:
    """Each name with all of its values."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for name, value in facts:
        if value:
            found[name][value] = None
    gathered = {}
    for name, (*values,) in found.items():
        if len(values) > _MOST_VALUES:
            values = [*values[:2], "...", f"{values[-1]} ({len(values)} values)"]
        gathered[name] = "; ".join(values)
    return gathered
