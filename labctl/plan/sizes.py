"""Sizes that depend on the path: in packets, or in bandwidth-delay products."""

from fractions import Fraction

from labctl.plan.trace import trace_of
from labctl.plan.trial import DEFAULT_MTU
from labctl.spec import units
from labctl.spec.experiment import Cell
from labctl.spec.matrix import Location
from labctl.spec.path import TracedRate


def mtu_of(cell: Cell) -> int | None:
    return cell.settings.path.mtu or cell.settings.tuning.mtu


def rate_of(cell: Cell) -> int | None:
    """A trace's is its mean."""
    rate = cell.settings.path.rate
    if not isinstance(rate, TracedRate):
        return rate
    trace = trace_of(cell)
    return trace.mean_bps if trace else None


def bdp_of(cell: Cell) -> Fraction:
    return Fraction(str(cell.settings.path.rtt or 0)) * (rate_of(cell) or 0) / 8


def bytes_of(cell: Cell, size: int | units.RelativeSize, location: Location) -> int:
    if isinstance(size, int):
        return size
    if size.unit == "packets":
        return round(size.count * (mtu_of(cell) or DEFAULT_MTU))
    if not bdp_of(cell):
        raise cell.origin(*location).error(
            "a size in bdp needs a path with a 'rate' and an 'rtt' above 0; give it in bytes, "
            "or exclude that cell"
        )
    return round(size.count * bdp_of(cell))
