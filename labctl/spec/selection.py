"""Which cells run: the axes' product, less `exclude` and `unordered`, plus `include`."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from labctl.spec.document import Items, Node, Table
from labctl.spec.matrix import MAX_TRIALS, Axes, Choice, Point, as_list, label_of, meaning, too_many
from labctl.spec.validation import suggest

KEYS = ("exclude", "include", "unordered")


@dataclass(frozen=True)
class Selection:
    matrix: Axes
    excluded: list[Axes]
    included: list[Axes]
    """Each is a small matrix of its own."""
    unordered: list[str]

    @property
    def axes(self) -> Axes:
        """With the values that only `include` has, after the others."""
        parts = [self.matrix, *self.included]
        return {
            axis: list({point.label: point for part in parts for point in part[axis]}.values())
            for axis in self.matrix
        }

    def choices(self) -> Iterator[Choice]:
        """Each cell once, the last axis changing fastest."""
        rules = [
            {axis: {point.label for point in points} for axis, points in rule.items()}
            for rule in self.excluded
        ]
        places = {
            axis: {point.label: place for place, point in enumerate(self.matrix[axis])}
            for axis in self.unordered
        }

        def is_kept(choice: Choice) -> bool:
            order = [places[axis][choice[axis].label] for axis in self.unordered]
            return order == sorted(order) and not any(
                all(choice[axis].label in rule[axis] for axis in rule) for rule in rules
            )

        seen = set()
        kept = filter(is_kept, _product(self.matrix))
        for choice in itertools.chain(kept, *map(_product, self.included)):
            labels = tuple(point.label for point in choice.values())
            if labels not in seen:
                seen.add(labels)
                yield choice


def read_selection(matrix: Axes, document: Table) -> Selection:
    exclude, include = (as_list(document[key]) if key in document else [] for key in KEYS[:2])
    known = {axis: list(points) for axis, points in matrix.items()}
    included, cells = [], 0
    for node in include:
        included.append(matrix | _entry(known, node, "add"))
        cells += math.prod(map(len, included[-1].values()))
        if cells > MAX_TRIALS:
            raise node.origin.error(too_many(cells))
    excluded = [_entry(matrix, node, "drop") for node in exclude]
    return Selection(matrix, excluded, included, _unordered(matrix, document.get("unordered")))


def narrow_exclude(document: Table, written: Axes, matrix: Axes) -> None:
    """Take out of `exclude` the values that the file's axes have, and `--set` has left out."""

    def is_left_out(axis: str, value: Node) -> bool:
        label = label_of(value)
        was_there = find(written.get(axis, []), label) is not None
        return was_there and axis in matrix and not find(matrix[axis], label)

    exclude = document["exclude"]
    kept = Items(exclude.origin, [])
    for entry in as_list(exclude):
        if not isinstance(entry, Table):
            kept.append(entry)
            continue
        narrowed = Table(entry.origin, entry)
        for axis, values in entry.items():
            left = [value for value in as_list(values) if not is_left_out(axis, value)]
            if len(left) < len(as_list(values)):
                narrowed[axis] = Items(values.origin, left)
        if all(narrowed[axis] or not entry[axis] for axis in entry):
            kept.append(narrowed)
        else:  # it drops no cell now, but a slip in its other axes is still one
            rest = Table(entry.origin, ((a, each) for a, each in narrowed.items() if each))
            if rest:
                _entry(matrix, rest, "drop")
    document["exclude"] = kept


def point_called(points: list[Point], value: Node) -> Point:
    """However it is spelt."""
    found = find(points, label_of(value))
    if found is None:
        cure = suggest(label_of(value), [point.label for point in points[:20]])
        raise value.origin.error(f"the axis has no value '{label_of(value)}'; {cure}")
    return found


def find(points: list[Point], text: str) -> Point | None:
    wanted = (text, meaning(text))
    return next((point for each in wanted for point in points if point.meaning == each), None)


def _product(axes: Axes) -> Iterator[Choice]:
    return (dict(zip(axes, points, strict=True)) for points in itertools.product(*axes.values()))


def _entry(axes: Axes, node: Node, purpose: str) -> Axes:
    """The points that one entry names. One that adds cells may add to `axes` too."""
    if not isinstance(node, Table) or not node:
        raise node.origin.error(f"name the cells to {purpose}, as in [{{rtt: 0ms, streams: 8}}]")
    entry = {}
    for axis, values in node.items():
        if axis not in axes:
            raise values.origin.error(f"not an axis; {suggest(axis, axes)}")
        points = axes[axis]
        for value in as_list(values):
            if purpose == "add" and not points[0].named and not find(points, label_of(value)):
                points.append(Point(label_of(value), value))
        entry[axis] = [point_called(points, value) for value in as_list(values)]
    return entry


def _unordered(axes: Axes, node: Node | None) -> list[str]:
    if node is None:
        return []
    names = [label_of(name) for name in as_list(node)]
    for name in names:
        if name not in axes:
            raise node.origin.error(f"'{name}' is not an axis; {suggest(name, axes)}")
    if len(set(names)) < max(2, len(names)):
        raise node.origin.error("name two different axes, as in [first, second]")
    values = {tuple((p.meaning, meaning(label_of(p.value))) for p in axes[name]) for name in names}
    if len(values) > 1:
        raise node.origin.error(f"give {' and '.join(names)} the same values, in the same order")
    return names
