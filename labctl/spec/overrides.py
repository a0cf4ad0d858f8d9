"""`--set KEY=VALUE`: change one value of a document."""

import re

from labctl.spec.document import MAX_DEPTH, Items, Origin, Table, parse


def apply_override(document: Table, assignment: str) -> None:
    key, equals, text = assignment.partition("=")
    key = re.sub(r"\[([0-9]+)\]", r".\1", key.strip())
    origin = Origin("--set", key=key)
    # A sysctl's name has dots of its own.
    head, marker, sysctl = key.partition("sysctl.")
    steps = f"{head}sysctl".split(".") + [sysctl] if marker else key.split(".")  # noqa: RUF005
    if not equals or not all(steps) or len(steps) > MAX_DEPTH:
        raise origin.error("write KEY=VALUE, as in duration=10s or 'matrix.streams=[1,8]'")

    parent: Table | Items = document
    for depth, step in enumerate(steps[:-1], 1):
        if isinstance(parent, Table):
            child = parent.setdefault(step, Table(Origin("--set", key=".".join(steps[:depth]))))
        else:
            child = parent[_index(parent, step, origin)]
        if not isinstance(child, Table | Items):
            raise origin.error(f"'{step}' is a single value ({child}); set it as a whole")
        parent = child
    if isinstance(parent, Table):
        parent[steps[-1]] = parse(text, origin)
    else:
        parent[_index(parent, steps[-1], origin)] = parse(text, origin)


def _index(items: Items, step: str, origin: Origin) -> int:
    if step not in map(str, range(len(items))):
        raise origin.error(f"'{step}' is not in that list; use a number from 0 to {len(items) - 1}")
    return int(step)
