import pytest
from support import SMALL, plan_of, sets, write

import labctl
from labctl.errors import InputError

# Reno does not read this sysctl, but every kernel has one for each namespace.
RECIPE = """\
algorithm: reno
parameters:
  depth: {sysctl: net.ipv4.tcp_reordering, default: 4, min: 1, max: 100}
"""


@pytest.fixture(autouse=True)
def recipe(own_folder):
    write(RECIPE, "kernels/deep.yaml")


def test_an_axis_tells_parameters_apart():
    axis = "matrix.x=[deep, {name: deep, depth: 5}, {name: deep, depth: 6}]"
    cells = plan_of(SMALL, axis, "flows.0.algorithm=$x").cells
    assert len({cell.values["x"] for cell in cells}) == 3
    assert [cell.setup.flows[0].parameters["depth"] for cell in cells] == ["4", "5", "6"]
    cells = plan_of(SMALL, "matrix.x=[10/2, 6]", "flows.0.algorithm={name: deep, depth: $x}").cells
    assert [cell.values["x"] for cell in cells] == [5, 6]


@pytest.mark.parametrize(
    ("override", "cure"),
    [
        ("flows=[{from: a, to: s, algorithm: deep}, {from: a, to: s, algorithm: $x}]", "another h"),
        ("tuning.sysctl.net.ipv4.tcp_reordering=9", "give it here alone"),
        ("matrix.x=[{name: deep, dept: 5}]", "did you mean 'depth'"),
        ("matrix.x=[{name: deep, depth: [5, 6]}]", "a single value"),
    ],
)
def test_parameters_that_cannot_hold_are_refused(override, cure):
    with pytest.raises(InputError, match=cure):
        plan_of(SMALL, "matrix.x=[{name: deep, depth: 5}]", "flows.0.algorithm=$x", override)


@pytest.mark.lab
def test_each_sender_gets_its_own_parameters(cli):
    flows = (
        "[{from: a, to: s, algorithm: {name: scalable, b: 1/4}}, {from: b, to: s, algorithm: fast}]"
    )
    result = cli("run", write(SMALL), *sets(f"flows={flows}"), "--out", "out")
    assert result.exit_code == 0, result.output
    results = labctl.load("out")
    assert [text.split()[-1] for text in results.flows.parameters] == ["b=1/4", "alpha=200"]
    for host, is_set in (("a", True), ("b", False)):
        recorded = (results.path / "trials/000001/hosts" / host / "raw/sysctls").read_text()
        assert ("tcp_scalable_ab_b:250000" in recorded) == is_set
