"""The declaration of one column."""

from typing import NamedTuple


class Column(NamedTuple):
    meaning: str
    blank: str = ""
    """When it has no value, as the end of the sentence "It is blank ..."."""
    unit: str = ""
    """Unless its name ends in one: _s, _bps, _bytes or _packets."""


Columns = dict[str, Column]
"""By name, in the order of their table."""

TRIAL: Columns = {"trial": Column("The number of the trial.")}
FLOW: Columns = {"flow": Column("The number of the flow in the experiment's `flows`, from 0.")}
