"""The validity checks that ask whether the links were as fast and as lossy as stated."""

from collections.abc import Iterator

from labctl.instruments.nics import Nic
from labctl.measure.measurement import Measurement
from labctl.parts.check import Fault

Place = tuple[str, str]
"""A host and its interface."""


def speed(trial: Measurement) -> Iterator[Fault]:
    """The physical links were fast enough for the path.

    The check fails if a sender's link is slower than `access`. It also fails if any of these groups
    of links is, added up, slower than `rate`:

    - the links of the receivers;
    - the ports on one side of a `netem` host;
    - the links of the senders, if the path has no `access`.

    If the `access` of all senders adds up to less than `rate`, that sum is the limit instead. The
    check needs a driver that reports its speed. It does not apply to an interface without hardware,
    such as a veth.

    What to do: check the cable and the switch port, or correct `rate` or `access`.
    """
    manifest = trial.manifest
    for setup, topology in manifest.links:
        senders, receivers = (
            [(host, topology.hosts[host].interface) for host in hosts]
            for hosts in (setup.senders, setup.receivers)
        )
        rate_bps = max(link.rate_bps or 0 for _, link in setup.links_over_time)
        stages = [receivers]
        if access_bps := setup.link.access_bps:
            for sender in senders:
                yield from _slower(trial, [sender], access_bps, "access")
            rate_bps = min(rate_bps, access_bps * len(senders))
        else:
            stages.append(senders)
        path = topology.path
        if middle := path.forwarder:
            for ports in (path.sender_ports, path.receiver_ports):
                stages.append([(middle, port) for port in ports])
        for places in stages:
            yield from _slower(trial, places, rate_bps, "rate")


def pause(trial: Measurement) -> Iterator[Fault]:
    """No Ethernet PAUSE frames held packets back where a queue should have dropped them.

    The check fails if a test interface sent PAUSE frames, or received some and heeds them. It
    passes if the tuning profile turns `pause` on. The check needs a driver that counts these
    frames. It does not apply to an interface without hardware, such as a veth.

    What to do: write `pause: false` under `tuning`, or `pause: true` if you want the frames. On an
    emulator's host, run the `ethtool` command that the reason gives.
    """
    if _wants_pauses(trial):
        return
    for (host, name), what in _pauses(trial):
        is_endpoint = host in trial.manifest.trial.setup.endpoints
        cure = (
            "give 'tuning' the key 'pause': false, or true if that is meant"
            if is_endpoint
            else f"run there: ethtool -A {name} autoneg off rx off tx off"
        )
        yield Fault(
            f"{name} on {host} {what}, which hold packets back where a queue would drop", cure=cure
        )


def notes(trial: Measurement) -> Iterator[str]:
    if _wants_pauses(trial):
        yield from (f"{name} on {host} had PAUSE frames" for (host, name), _ in _pauses(trial))
    manifest = trial.manifest
    for setup, topology in manifest.links:
        for host in setup.senders if setup.link.access_bps else ():
            speed_bps = trial.nics[host, topology.hosts[host].interface].speed_bps or 0
            if speed_bps > (setup.link.access_bps or 0):
                yield f"{host}'s link runs at {speed_bps / 1e6:,g} Mbit/s, faster than 'access'"


def unmade(trial: Measurement) -> Iterator[str]:
    cards = [nic for nic in trial.nics.values() if nic.has_hardware]
    has_rate = any(link.rate_bps or link.access_bps for link in trial.manifest.trial.setup.links)
    if has_rate and any(nic.speed_bps is None for nic in cards):
        yield "speed"
    if any(map(_may_hide_pauses, cards)):
        yield "pause"


def _slower(trial: Measurement, places: list[Place], stated_bps: int, key: str) -> Iterator[Fault]:
    """Links side by side carry their sum."""
    speeds = [trial.nics[place].speed_bps or 0 for place in places]
    if speeds and all(speeds) and sum(speeds) < stated_bps:
        links = " and ".join(f"{name} on {host}" for host, name in places)
        together = " together" if len(places) > 1 else ""
        yield Fault(
            f"{links} ran at {sum(speeds) / 1000000.0:,g} Mbit/s{together}, below the path's "
            f"{key} of {stated_bps / 1000000.0:,g}",
            cure=f"check the cable and the switch port, or correct '{key}'",
        )


def _pauses(trial: Measurement) -> Iterator[tuple[Place, str]]:
    for place, nic in trial.nics.items():
        # Many NICs also count the frames that they ignore.
        if nic.pauses_received and nic.heeds_pause is not False:
            yield place, f"received {nic.pauses_received:,} PAUSE frames"
        if nic.pauses_sent:
            yield place, f"sent {nic.pauses_sent:,} PAUSE frames"


def _wants_pauses(trial: Measurement) -> bool:
    return any(trial.manifest.trial.setup.tuning.pause.values())


def _may_hide_pauses(nic: Nic) -> bool:
    is_on = bool(nic.heeds_pause or nic.sends_pause)
    return not nic.is_recorded or (is_on and nic.pauses_received is None)
