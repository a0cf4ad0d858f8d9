"""The parameters of a cell's queue, in plain numbers."""

from labctl.parts import registry
from labctl.parts.queue import Queue, QueueValue
from labctl.plan.sizes import bytes_of
from labctl.plan.trial import Link
from labctl.spec import units
from labctl.spec.experiment import Cell
from labctl.spec.validation import suggest


def parameters_of(cell: Cell) -> dict[str, QueueValue]:
    asked, values = cell.settings.path.queue, {}
    declared = registry.all_of(Queue)[asked.name].parameters
    for key, written in asked.parameters.items():
        location = ("path", "queue", key)
        origin = cell.origin(*location)
        if key not in declared:
            cure = suggest(key, declared) if declared else "it takes none, so remove this key"
            if key == "limit":
                cure = "give the queue's size as the path's 'buffer'"
            raise origin.error(f"{asked.name} has no such parameter; {cure}")
        if not isinstance(written, str) or not written:
            raise origin.error("give it one value; to try several, put them in 'matrix'")
        try:
            value = declared[key](written)
        except ValueError as error:
            raise origin.error(str(error)) from None
        is_relative = isinstance(value, units.RelativeSize)
        values[key] = bytes_of(cell, value, location) if is_relative else value
    return values


def require_workable(cell: Cell, link: Link) -> None:
    if refusal := registry.all_of(Queue)[link.queue].refusal(link):
        key, problem = refusal
        raise cell.origin("path", "queue", key).error(problem)
