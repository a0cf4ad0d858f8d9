"""A path's jitter, reordering, bursts of loss and policer, in plain numbers and with defaults."""

from labctl.plan.sizes import bytes_of, mtu_of, rate_of
from labctl.plan.trial import DEFAULT_MTU, ETHERNET_FRAMING, Link
from labctl.spec import units
from labctl.spec.experiment import Cell
from labctl.spec.path import PROPERTIES

_LEAST_REORDER = 1e-4
_REORDER_PACKETS, _REORDER_DELAYS_S = 4, (0.001, 2.0)
_POLICER_BURST_S, _POLICER_BURST_PACKETS = 0.1, 10
_LONGEST_POLICER_BURST_S = 200  # tc cannot express much longer
_MOST_POLICER_BURST_BYTES = 2**31


def further_of(cell: Cell, emulated: list[str]) -> dict[str, float]:
    """The stated properties that have no field in a Link."""
    further: dict[str, float] = {}
    for key, value in cell.settings.path.stated().items():
        if PROPERTIES[key].stored_as not in Link.model_fields:
            is_relative = isinstance(value, units.RelativeSize)
            location = ("path", *key.split("."))
            further[key] = bytes_of(cell, value, location) if is_relative else value
    frame = (mtu_of(cell) or DEFAULT_MTU) + ETHERNET_FRAMING
    if further.get("reorder") and "reorder.delay" in emulated:
        further.setdefault("reorder.delay", _usual_reorder_delay_s(cell, frame))
    if "policer" in further and "policer.burst" in emulated:
        usual = max(further["policer"] / 8 * _POLICER_BURST_S, _POLICER_BURST_PACKETS * frame)
        further.setdefault("policer.burst", round(usual))
    _require_possible(cell, {key: further[key] for key in further if key in emulated}, frame)
    return further


def _usual_reorder_delay_s(cell: Cell, frame: int) -> float:
    """Long enough that other packets pass."""
    rate_bps, (least_s, most_s) = rate_of(cell), _REORDER_DELAYS_S
    packets_s = _REORDER_PACKETS * frame * 8 / rate_bps if rate_bps else 0
    return min(max((cell.settings.path.rtt or 0) / 2, packets_s, least_s), most_s)


def _require_possible(cell: Cell, values: dict[str, float], frame: int) -> None:
    path = cell.settings.path
    if values.get("jitter", 0) > (path.rtt or 0) / 2:
        raise cell.origin("path", "jitter").error(
            "a packet cannot come earlier than it was sent; write half the 'rtt' or less"
        )
    if 0 < values.get("reorder", 0) < _LEAST_REORDER:
        raise cell.origin("path", "reorder").error("too rare to set; write 0, or 0.01% or more")
    if (burst := values.get("loss.burst")) and path.loss and path.loss.rate > burst / (burst + 1):
        raise cell.origin("path", "loss", "burst").error(
            f"such bursts can lose {burst / (burst + 1):.0%} at most; lengthen them"
        )
    if (size := values.get("policer.burst")) is not None:
        most = min(values["policer"] / 8 * _LONGEST_POLICER_BURST_S, _MOST_POLICER_BURST_BYTES)
        if not 2 * frame <= size <= most:
            raise cell.origin("path", "policer", "burst").error(
                f"{size:,.0f} bytes is out of range; write {2 * frame:,} to {most:,.0f} bytes"
            )
