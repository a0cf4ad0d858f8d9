"""Whether more of an axis is a cost that a user chooses to pay, in the hope of more goodput."""

import re

from labctl.compare.setups import Facts, flattened
from labctl.results.study import StudiedCell, Study

_COST = re.compile(
    r"(flows\.\d+\.)?(window|streams)"
    r"|(path\.|other_links\.\d+\.)?buffer"
    r"|(tuning\.)?txqueuelen|txqueuelens\..+"
    r"|tuning\.sysctl\.net\.core\.[rw]mem_(max|default)"
)


def is_cost(study: Study, axis: str) -> bool:
    """By what the axis sets, whatever it is called; by its name only if nothing records that."""
    changed: set[str] = set()
    for cells in study.groups(study.others(axis)).values():
        first, last = _settings(cells[0]), _settings(cells[-1])
        changed |= {key for key in first | last if first.get(key) != last.get(key)}
    return all(_COST.fullmatch(key) for key in changed or {axis})


def _settings(cell: StudiedCell) -> Facts:
    if not cell.manifest:
        return {}
    setup = cell.manifest.trial.setup.model_dump()
    flows = setup.pop("flows")
    # More of the cross traffic's window or streams buys the tested flows nothing.
    setup["flows"] = [flow for flow in flows if flow["role"] != "cross"]
    setup["cross"] = [flow for flow in flows if flow["role"] == "cross"]
    return flattened(setup)
