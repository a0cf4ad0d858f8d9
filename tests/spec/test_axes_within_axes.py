"""An axis's value may refer to other axes, and may stand for no flow or for several."""

import pytest
from support import SMALL, plan_of

from labctl import InputError

RIVALS = """\
  - $rival
matrix:
  algorithm: [cubic, reno]
  rival:
    none: ~
    one: {from: b, to: server, algorithm: $algorithm}
    two: [{from: b, to: server, algorithm: $algorithm}, {from: c, to: server}]
"""


def test_a_rival_may_be_absent_and_may_take_its_algorithm_from_another_axis():
    cells = plan_of(SMALL + RIVALS).cells
    rivals = {tuple(c.values.values()): [f.algorithm for f in c.setup.flows[1:]] for c in cells}
    assert rivals == {
        **{(name, "none"): [] for name in ("cubic", "reno")},
        **{(name, "one"): [name] for name in ("cubic", "reno")},
        **{(name, "two"): [name, None] for name in ("cubic", "reno")},
    }


def test_an_axis_within_its_own_value_is_refused():
    with pytest.raises(InputError, match=r"yaml:10: .*\$rival stands within its own value"):
        plan_of(SMALL + RIVALS.replace("$algorithm}\n", "$rival}\n", 1))
