"""The columns that say what was asked of a path."""

from labctl.plan.trial import Link
from labctl.spec.path import PROPERTIES
from labctl.store.csv_table import Row


def path_columns(link: Link) -> Row:
    """What was asked of it."""
    stated = {f"path_{PROPERTIES[key].stored_as}": v for key, v in link.properties.items()}
    queue = link.queue if "buffer" in link.emulated else None
    return {
        **stated,
        "path_mtu": link.packet_bytes,
        "path_queue": queue,
        "path_queue_parameters": link.parameters_text or None,
        "path_trace": link.trace.file if link.trace else None,
    }
