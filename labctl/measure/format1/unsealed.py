"""Notice damage in a trial that was stored without checksums, from its files' own form.

No such trial is written any more, so these forms are fixed: a new raw file needs no rule here.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from labctl.instruments import ping, sockets, tcpdump
from labctl.instruments.sample_sockets import tick_count
from labctl.measure.measurement import Measurement
from labctl.plan.trial import Setup
from labctl.store.trial_folder import PHASES, Manifest, TrialFolder
from labctl.traffic.job import client_file, server_file

# What a whole file has, by its name. The first name that fits counts.
_WHOLE = {
    "*.status": r"\A\d+$",
    "*.late": r"\A-?\d+$",
    "t0": r"\A\d+$",
    "kernel": r".\n.",
    "carrier-*": r".\n\d",
    "counters-*": r"\A(?:\S+ [A-Z].*\n\S+ -?\d.*\n)+\Z",  # names, then numbers
    "usage-*": r"^\d+\n\Z",
    "route-*": r".",
    "ping-*": r"(?s)(min/avg/max.*){3}",
    "mtu-*": r"packets transmitted|^ping: |^connect: ",
    "load-ping-*": r".",
    "qdiscs*": r"^qdisc .*\n Sent .*\n((?!qdisc ).*\n)*\Z",
    "event*-drops": r"\(dropped \d+",
    "event*": r"^qdisc ",
    # Of these, all that is known is that they end with a whole line.
    **dict.fromkeys(("flow*", sockets.OUTPUT, "skipped", "links", "sysctls", "versions"), ""),
}
# How a script names a file that it writes.
_WRITTEN = re.compile(r"(?:>raw/|^record_usage )([\w.@-]+)(?=$| )", re.M)
_PING_TO_COUNTERS_S, _CAPTURE_PAUSE_S = 0.1, 1.3

Fault = tuple[Path, str]
_CUT = "is cut short"


def faults(folder: TrialFolder, manifest: Manifest, measured: Measurement | None) -> list[str]:
    if folder.read_outcome().failure:
        return []
    found: list[Fault] = []
    try:
        unfinished = _first_unfinished_phase(folder, manifest)
        if unfinished is None:
            for host in manifest.hosts:
                found += _of_host(folder, manifest, host)
            found += _of_flows(folder, manifest, measured)
        elif _text(unfinished) in ("", "0"):
            found.append((unfinished, _CUT if unfinished.exists() else "is missing"))
    except OSError as error:
        found.append((Path(error.filename), f"cannot be read: {error.strerror}"))
    return [f"{file.relative_to(folder.path)} {what}" for file, what in found]


def doubts(folder: TrialFolder, measured: Measurement) -> Iterator[str]:
    """Blanks that may or may not come from damage."""
    for figures in measured.flows:
        if figures.flow.tool != "builtin" and figures.tool_goodput_bps is None:
            file = folder.raw(figures.flow.receiver) / server_file(figures.flow)
            yield f"no tool_goodput_bps: {file.relative_to(folder.path)} lacks iperf's summary"


def _first_unfinished_phase(folder: TrialFolder, manifest: Manifest) -> Path | None:
    """After it, files are missing for a good reason."""
    statuses = (folder.raw(host) / f"{phase}.status" for phase in PHASES for host in manifest.hosts)
    return next((status for status in statuses if _text(status) != "0\n"), None)


def _of_host(folder: TrialFolder, manifest: Manifest, host: str) -> Iterator[Fault]:
    raw = folder.raw(host)
    scripts = "".join(_text(folder.host(host) / f"{phase}.sh") for phase in PHASES)
    wanted = {name for name in _WRITTEN.findall(scripts) if _form(name) is not None}
    if (raw / "usage-end").exists():
        wanted.add("usage-start")
    yield from ((raw / name, "is missing") for name in sorted(wanted) if not (raw / name).exists())
    texts = {f.name: _text(f) for f in sorted(raw.iterdir()) if _form(f.name) is not None}
    cut = [name for name, text in texts.items() if not _is_whole(name, text)]
    cut = cut or list(_short_listings(texts, _test_devices(manifest, host)))
    if (raw / tcpdump.OUTPUT).exists() and tcpdump.lacks_packets(raw):
        cut.append(tcpdump.OUTPUT)
    yield from ((raw / name, _CUT) for name in cut)


def _form(name: str) -> str | None:
    """None for a log, a capture, or a file that a `command` emulator's author chose to write."""
    if name.endswith((".log", ".err")):
        return None
    return next((form for names, form in _WHOLE.items() if fnmatchcase(name, names)), None)


def _is_whole(name: str, text: str) -> bool:
    return text[-1:] in ("", "\n") and re.search(_form(name) or "", text, re.M) is not None


def _short_listings(texts: dict[str, str], devices: list[str]) -> Iterator[str]:
    """Some are taken twice or more. One that stops before another does has been cut."""
    for names, entry in (
        (r"carrier-.*", r"\n"),
        (r"counters-.*", r"^(?:Tcp|Udp)\w*:"),
        (r"qdiscs.*|event\d+", rf"^qdisc \S+ \S+ dev (?:{'|'.join(map(re.escape, devices))}) "),
    ):
        listed = {n: re.findall(entry, texts[n], re.M) for n in texts if re.fullmatch(names, n)}
        for name, own in listed.items():
            if any(other != own and other[: len(own)] == own for other in listed.values()):
                yield name
    # The oldest trials have only one listing of qdiscs, but their links are listed too.
    links, qdiscs = texts.get("links", ""), texts.get("qdiscs")
    present = (name for name in devices if re.search(rf"^\d+: {re.escape(name)}[:@]", links, re.M))
    if qdiscs and any(f" dev {name} " not in qdiscs for name in present):
        yield "qdiscs"


def _test_devices(manifest: Manifest, host: str) -> list[str]:
    devices = [
        each.hosts[host].interface for each in manifest.topology.by_link if host in each.hosts
    ]
    for each in manifest.topology.by_link:
        if (path := each.path).forwarder == host:
            devices += [*path.ports, path.bottleneck]
    return devices


def _of_flows(
    folder: TrialFolder, manifest: Manifest, measured: Measurement | None
) -> Iterator[Fault]:
    setup = manifest.trial.setup
    for flow in setup.flows:
        client = folder.raw(flow.sender) / client_file(flow)
        server = folder.raw(flow.receiver) / server_file(flow)
        if flow.tool == "builtin":
            ends = [file for file in (client, server) if not re.search(r"\nend ", _text(file))]
        elif flow.tool == "iperf3":
            # A server that was stopped may have printed nothing.
            printed = [client, server] if _text(server) else [client]
            ends = [file for file in printed if "\n}" not in _text(file)]
        else:
            ends = []
        yield from ((file, _CUT) for file in ends if file.exists())
    for host in setup.endpoints:
        samples = folder.raw(host) / sockets.OUTPUT
        if samples.exists() and _lacks_samples(_text(samples), setup, host, measured is not None):
            yield samples, "ends with too few samples or streams"
        if measured and setup.ping_s:
            yield from ((file, _CUT) for file in _cut_pings(folder.raw(host), measured, host))


def _lacks_samples(text: str, setup: Setup, host: str, was_measured: bool) -> bool:
    rows = Counter(line.partition(",")[0] for line in text.splitlines()[1:])
    last = tick_count(setup.duration_s, setup.interval_s)
    # iperf3 has a control connection beside its streams.
    flows = [f for f in setup.flows if f.tool != "builtin" and host in (f.sender, f.receiver)]
    wanted = sum(flow.streams + (flow.tool == "iperf3") for flow in flows)
    # A stream may be starved from the start, but none that was there may go.
    return rows[str(last)] < (min(wanted, rows[str(last - 1)]) if was_measured else wanted)


def _cut_pings(raw: Path, measured: Measurement, host: str) -> Iterator[Path]:
    """ping leaves no last line, but the kernel counted the replies."""
    trial = measured.manifest.trial
    interval_s = trial.setup.ping_s or math.inf
    flows = [figures for figures in measured.flows if figures.flow.sender == host]
    files = [raw / ping.file_name("load-ping", f.flow.receiver, f.flow.via[0]) for f in flows]
    before, after = (_echo_replies(raw / f"counters-{when}") for when in ("before", "after"))
    lacking = after - before - sum(_text(file).count(" bytes from ") for file in set(files))
    stopped_s = _PING_TO_COUNTERS_S + (_CAPTURE_PAUSE_S if trial.capture else 0)
    for figures, file in zip(flows, files, strict=True):
        sent_s, rtt_s = figures.pings[-1] if figures.pings else (-math.inf, 0)
        # These may have come between ping's end and the count.
        under_way = len(set(files)) * (min(rtt_s, stopped_s) // interval_s + 1)
        if sent_s + interval_s < figures.end_s and lacking > under_way:
            yield file


def _echo_replies(counters: Path) -> int:
    found = re.search(r"^Icmp: (.*)\nIcmp: ([ \d]+)$", _text(counters), re.M)
    counts = dict(zip(found[1].split(), found[2].split(), strict=False)) if found else {}
    return int(counts.get("InEchoReps", 0))


def _text(file: Path) -> str:
    return file.read_text(errors="replace") if file.is_file() else ""
