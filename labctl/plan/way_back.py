"""A path's settings for its other direction."""

from dataclasses import replace

from labctl.spec.document import Table
from labctl.spec.experiment import Cell

_SAME_BOTH_WAYS = {"rate", "access", "rtt", "buffer", "mtu", "aggregation", "queue", "name"}
_OF_THE_WHOLE_PATH = ("rtt", "mtu")


def turned_round(cell: Cell) -> Cell:
    """With the way back as its `path`: the same bottleneck, but for what `back` says."""
    path, written = cell.settings.path, cell.document["path"]
    given = (
        {key: getattr(path.back, key) for key in path.back.model_fields_set} if path.back else {}
    )
    for key in given.keys() & _OF_THE_WHOLE_PATH:
        raise cell.origin("path", "back", key).error(
            "this holds for both directions; write it beside 'back'"
        )
    one_way = dict.fromkeys(type(path).model_fields.keys() - _SAME_BOTH_WAYS)
    settings = cell.settings.model_copy(update={"path": path.model_copy(update=one_way | given)})
    if isinstance(written, Table) and isinstance(back := written.get("back"), Table):
        written = Table(back.origin, written | back)
    document = Table(cell.document.origin, cell.document | {"path": written})
    return replace(cell, settings=settings, document=document)
