"""Match what an experiment says must be true of the path with what its emulator can set."""

from dataclasses import replace
from typing import NamedTuple

from labctl.plan.sizes import rate_of
from labctl.plan.way_back import turned_round
from labctl.spec.experiment import Cell
from labctl.spec.inventory import Inventory
from labctl.spec.lab_variables import NamedPath
from labctl.spec.matrix import Location
from labctl.spec.path import DEFAULT_QUEUE, PROPERTIES, PathSettings, TracedRate
from labctl.spec.settings import Side
from labctl.spec.validation import suggest

_MAY_BE_STATED = {"rate", "access", "rtt", "buffer", "loss"}
"""Every path has these, so an experiment may say what they are where nothing sets them."""
_WITH_DEFAULTS = {"reorder", "policer"}
"""Their details are set whether or not they are given."""


class MatchedPath(NamedTuple):
    named: NamedPath
    emulated: list[str]
    """The properties that its emulator is to set."""
    emulated_back: list[str]
    sides: dict[str, Side]
    """Of every host, if the inventory says which are on the far side."""


def place_of(cell: Cell, label: str | None, location: Location) -> int:
    """Of the path that a flow or an event names; without a label, the first."""
    labels = list(cell.settings.paths)
    if label is not None and label not in labels:
        cure = suggest(label, labels) if labels else "remove this key, or write 'paths' with labels"
        raise cell.origin(*location).error(f"'paths' has no '{label}'; {cure}")
    return 0 if label is None else labels.index(label)


class PathMatcher:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._first_values: dict[tuple[str | None, str], object] = {}

    def match(self, cell: Cell) -> tuple[Cell, list[MatchedPath]]:
        """The cell with its paths' names and known properties filled in, and each one's match."""
        matched = [self._match(cell.on_path(label), label) for label in cell.path_labels]
        paths = [path for path, _ in matched]
        update = {"path": paths[0], "paths": dict(zip(cell.settings.paths, paths, strict=False))}
        filled = replace(cell, settings=cell.settings.model_copy(update=update))
        return filled, [match for _, match in matched]

    def _match(self, cell: Cell, label: str | None) -> tuple[PathSettings, MatchedPath]:
        name, asked = self._name(cell, label), cell.settings.path
        named = self._inventory.path_called(name)
        known = {key: value for key, value in named.known if value is not None}
        given = {key: value for key, value in asked if value is not None}
        mtu = asked.mtu or cell.settings.tuning.mtu
        _require_carried(cell, name, named, mtu)
        path = asked.model_copy(
            update=known | given | {"name": name, "mtu": mtu or known.get("mtu")}
        )
        wanted = asked.stated().keys() | _changed_by_events(cell, label, named)
        emulated = _emulated(named, wanted | _rate_needed(cell, named), bool(path.rate))
        for key in asked.stated():
            if key not in emulated:
                self._require_fixed(cell, name, key, named)
        _require_extra_rtts(cell, named)
        emulated_back = _emulated_back(cell, named, emulated) if asked.back else emulated
        hosts = self._inventory.endpoints if named.receivers else []
        sides: dict[str, Side] = {h: "far" if h in named.receivers else "near" for h in hosts}
        return path, MatchedPath(named, emulated, emulated_back, sides)

    def _name(self, cell: Cell, label: str | None) -> str | None:
        name, declared = cell.settings.path.name, self._inventory.paths
        makes_its_own = bool(self._inventory.kind.own_emulator)
        if not makes_its_own and (label in declared or len(cell.path_labels) > 1):
            name = name or label
        if name is None and (makes_its_own or not declared):
            return None
        if name is None and len(declared) == 1:
            return next(iter(declared))
        if (name or "default") not in declared:
            problem = f"has no path '{name}'" if name else "has several paths, so add 'name: ...'"
            cure = suggest(name or "", declared)
            raise cell.origin("path", "name").error(f"the inventory {problem}; {cure}")
        return name or "default"

    def _require_fixed(self, cell: Cell, name: str | None, key: str, named: NamedPath) -> None:
        """Of a key that is only said to be true of the path."""
        value, known = cell.settings.path.stated()[key], named.known.stated().get(key)
        path = f"the path '{name}'" if name else "this inventory"
        origin = cell.origin("path", *key.split("."))
        if self._first_values.setdefault((name, key), value) != value:
            raise origin.error(
                f"{path} has no emulator that sets {key}, so it cannot be swept; give one value"
            )
        # An RTT is measured instead.
        if key != "rtt" and known is not None and known != value:
            raise origin.error(
                f"{path} is known to have another {key}, and cannot set it; remove this key"
            )
        if key not in _MAY_BE_STATED and known is None:
            raise origin.error(
                f"{path} has no emulator that sets {key}; remove this key, name a path with a "
                "netem emulator, or add it to the path's 'sets' or 'known' in the inventory"
            )


def _rate_needed(cell: Cell, named: NamedPath) -> set[str]:
    """{"rate"}, if some key needs a bottleneck. Refuses it if the emulator cannot make one."""
    path, driver = cell.settings.path, named.driver
    has_rate = path.rate or named.known.rate
    if isinstance(path.rate, TracedRate) and not driver.follows_traces:
        raise cell.origin("path", "rate").error(
            "only a netem emulator can follow a trace; write one rate, or name a path that has one"
        )
    chooses_queue = path.queue.name != DEFAULT_QUEUE
    if chooses_queue and not (driver.chooses_queue and has_rate):
        raise cell.origin("path", "queue").error(
            "only a netem emulator with a 'rate' can choose its queue; remove this key"
        )
    polices = path.policer and driver.polices_at_bottleneck
    if polices and not has_rate:
        raise cell.origin("path", "policer").error("add the 'rate' of the link that it guards")
    return {"rate"} if chooses_queue or polices else set()


def _emulated_back(cell: Cell, named: NamedPath, there: list[str]) -> list[str]:
    if not named.driver.shapes_both_ways:
        raise cell.origin("path", "back").error(
            "only a netem emulator can set the way back by itself; remove this key, or name a "
            "path that has one"
        )
    turned, back = turned_round(cell), cell.settings.path.back
    assert back
    wanted = {*there, *back.stated(), *_rate_needed(turned, named)}
    emulated = _emulated(named, wanted, bool(turned.settings.path.rate or named.known.rate))
    for key in back.stated():
        if key not in emulated:
            cure = "add a 'rate'" if key == "buffer" else "remove this key"
            raise turned.origin("path", key).error(f"the path's emulator cannot set this; {cure}")
    return emulated


def _require_extra_rtts(cell: Cell, named: NamedPath) -> None:
    extras = {name: host.extra_rtt for name, host in cell.settings.hosts.items() if host.extra_rtt}
    for name in extras:
        origin, most = cell.origin("hosts", name, "extra_rtt"), named.driver.most_extra_rtts
        if not most:
            raise origin.error(
                "only a netem emulator can delay one host; remove this key, or name a path that "
                "has one"
            )
        if len(set(extras.values())) > most:
            raise origin.error(f"more than the limit of {most} different values; use fewer")


def _require_carried(cell: Cell, name: str | None, named: NamedPath, mtu: int | None) -> None:
    asked, known = cell.settings.path, named.known
    if mtu and mtu > (known.mtu or mtu):
        raise cell.origin("path", "mtu").error(
            f"the path '{name}' carries an MTU of {known.mtu}, not {mtu}; lower it"
        )
    tuned = cell.origin("tuning", "mtu")
    is_chosen = tuned.source == "--set" or tuned.key.startswith("matrix.")
    if asked.mtu and is_chosen and cell.settings.tuning.mtu not in (None, asked.mtu):
        raise tuned.error("path.mtu overrides the tuning's MTU; change path.mtu instead")
    if isinstance(known.rate, int) and (rate_of(cell) or 0) > known.rate:
        raise cell.origin("path", "rate").error(
            f"the path '{name}' carries only {known.rate / 1e6:g} Mbit/s; lower it"
        )


def _changed_by_events(cell: Cell, label: str | None, named: NamedPath) -> set[str]:
    changed: set[str] = set()
    for index, event in enumerate(cell.settings.events):
        if (event.path or cell.path_labels[0]) != label:
            continue
        for key in sorted(event.changed - set(named.driver.changeable(named))):
            raise cell.origin("events", index, key).error(
                f"the path's emulator cannot change {key} in mid-trial; that takes netem, or "
                f"a command emulator that sets {key} and has a 'change' command"
            )
        changed |= event.changed
    return changed


def _emulated(named: NamedPath, wanted: set[str], has_rate: bool) -> list[str]:
    settable = set(named.driver.settable(named))
    if "rate" in settable and not has_rate:
        wanted = wanted - {"buffer"}
    elif "rate" in settable and wanted & {"rate", "buffer"}:
        wanted = wanted | {"rate", "buffer"}  # a bottleneck has both
    wanted = wanted | {
        key for key in PROPERTIES if key.partition(".")[0] in wanted & _WITH_DEFAULTS
    }
    chosen = (wanted & settable).union(named.driver.always_sets())
    return [key for key in PROPERTIES if key in chosen]
