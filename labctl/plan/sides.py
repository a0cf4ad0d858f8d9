"""Which side of a path each host is on, and so which way each flow goes."""

from collections.abc import Mapping

from labctl.spec.experiment import Cell
from labctl.spec.settings import Side

_OTHER: dict[Side, Side] = {"near": "far", "far": "near"}


def goes_back(cell: Cell, index: int, by_inventory: Mapping[str, Side]) -> bool:
    """Whether a flow's sender is on the far side."""
    flow, sides = cell.settings.flows[index], by_inventory or _by_flows(cell)
    if flow.sender not in sides or flow.receiver not in sides:
        return False  # the testbed will say that it has no such host
    for host in (flow.sender, flow.receiver):
        if _stated(cell).get(host, sides[host]) != sides[host]:
            raise cell.origin("hosts", host, "side").error(
                f"the inventory has this host on the {sides[host]} side; remove this key"
            )
    if sides[flow.sender] == sides[flow.receiver]:
        across = [host for host, side in sides.items() if side != sides[flow.sender]]
        raise cell.origin("flows", index, "to").error(
            f"'{flow.sender}' and '{flow.receiver}' are both on the {sides[flow.sender]} side of "
            "the path, which every flow must cross; name a host on the other side"
            + (f": {', '.join(across)}" if across else "")
        )
    return sides[flow.sender] == "far"


def _by_flows(cell: Cell) -> dict[str, Side]:
    """A flow's ends are on opposite sides. Where nothing settles it, the sender is near."""
    sides = _stated(cell)
    waiting = [(flow.sender, flow.receiver) for flow in cell.settings.flows]
    while waiting:
        ends = next((e for e in waiting if e[0] in sides or e[1] in sides), waiting[0])
        waiting.remove(ends)
        sender, receiver = ends
        sides.setdefault(sender, _OTHER[sides.get(receiver, "far")])
        sides.setdefault(receiver, _OTHER[sides[sender]])
    return sides


def _stated(cell: Cell) -> dict[str, Side]:
    return {name: host.side for name, host in cell.settings.hosts.items() if host.side}
