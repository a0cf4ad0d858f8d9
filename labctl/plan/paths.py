"""Match what an experiment says must be true of the path with what its emulator can set."""

from dataclasses import replace
from typing import NamedTuple

from labctl.spec.experiment import Cell
from labctl.spec.inventory import Inventory
from labctl.spec.lab_variables import NamedPath
from labctl.spec.matrix import Location
from labctl.spec.path import DEFAULT_QUEUE, PROPERTIES, PathSettings
from labctl.spec.settings import Side
from labctl.spec.validation import suggest


class MatchedPath(NamedTuple):
    named: NamedPath
    emulated: list[str]
    """The properties that its emulator is to set."""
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
        wanted = set(given) | _changed_by_events(cell, label, named)
        if asked.queue != DEFAULT_QUEUE:
            wanted.add("rate")
            if not (named.driver.chooses_queue and path.rate):
                raise cell.origin("path", "queue").error(
                    "only a netem emulator with a 'rate' can choose its queue; remove this key"
                )
        emulated = _emulated(named, wanted, has_rate=path.rate is not None)
        for key in PROPERTIES:
            if key in given and key not in emulated:
                self._require_fixed(cell, name, key, known.get(key))
        hosts = self._inventory.endpoints if named.receivers else []
        sides: dict[str, Side] = {h: "far" if h in named.receivers else "near" for h in hosts}
        return path, MatchedPath(named, emulated, sides)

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

    def _require_fixed(self, cell: Cell, name: str | None, key: str, known: object) -> None:
        value = getattr(cell.settings.path, key)
        path = f"the path '{name}'" if name else "this inventory"
        if self._first_values.setdefault((name, key), value) != value:
            raise cell.origin("path", key).error(
                f"{path} has no emulator that sets {key}, so it cannot be swept; give one value"
            )
        # An RTT is measured instead.
        if key != "rtt" and known is not None and known != value:
            raise cell.origin("path", key).error(
                f"{path} is known to have another {key}, and cannot set it; remove this key"
            )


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
    if asked.rate and known.rate and asked.rate > known.rate:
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
    chosen = (wanted & settable).union(named.driver.always_sets())
    return [key for key in PROPERTIES if key in chosen]
