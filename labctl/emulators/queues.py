"""labctl's own queues for a bottleneck."""

from labctl.parts.queue import Queue
from labctl.plan.trial import Link
from labctl.spec.path import DEFAULT_QUEUE

_ETHERNET_HEADER = 14


def _drop_tail(link: Link) -> str:
    return f"pfifo limit {link.buffer_packets}"


def _fq_codel(link: Link) -> str:
    quantum = link.packet_bytes + _ETHERNET_HEADER
    return f"fq_codel limit {link.buffer_packets} quantum {quantum} memory_limit {2**30}"


PARTS = [
    Queue(DEFAULT_QUEUE, _drop_tail, aliases=("tail-drop",)),
    Queue("fq_codel", _fq_codel, modules=("sch_fq_codel",)),
]
