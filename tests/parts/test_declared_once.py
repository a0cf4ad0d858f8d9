"""What is declared in one place needs no other."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SMALL, rows, write

KINDS = {"virtual", "ssh", "imported", "netem", "command", "manual", "lab", "iperf2", "iperf3"}
KINDS |= {"builtin"}
DRIVERS = ("emulators/", "traffic/", "measure/format1/", "importing/logs/")
ASKED_OF = {"testbed", "emulator", "tool"}


def test_no_code_outside_a_driver_asks_for_the_kind_of_testbed_emulator_or_tool():
    found = []
    for file in (ROOT / "labctl").rglob("*.py"):
        name = str(file.relative_to(ROOT / "labctl"))
        for node in () if name.startswith(DRIVERS) else ast.walk(ast.parse(file.read_text())):
            within = list(ast.walk(node)) if isinstance(node, ast.Compare) else []
            is_asked = any(getattr(each, "attr", None) in ASKED_OF for each in within)
            if is_asked and any(isinstance(e, ast.Constant) and e.value in KINDS for e in within):
                found.append(f"{name}:{node.lineno}")
    assert found == []


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.lab
def test_a_new_path_property_takes_its_declaration_and_its_emulators_code():
    package = shutil.copytree(ROOT / "labctl", Path("other/labctl"), symlinks=True)
    for name in ("native", "kernels", "playbooks", "inventories", "experiments"):
        Path("other", name).symlink_to(ROOT / name)
    declared = '    corrupt: Annotated[Share | None, Property("corrupt", "%", 100)] = None\n'
    edit(package / "spec/path.py", "    mtu: Mtu", f"{declared}    mtu: Mtu")
    netem = package / "emulators/netem_delay.py"
    edit(netem, "SETTABLE = (", 'SETTABLE = ("corrupt", ')
    spoil = """    options += ["corrupt", percent(way.further.get("corrupt", 0))]\n"""
    edit(netem, "    return options\n", f"{spoil}    return options\n")

    text = SMALL.replace("20ms", "20ms, corrupt: $bad") + "matrix: {bad: [0%, 5%]}\nwaive: drops"
    command = [sys.executable, "-m", "labctl", "run", write(text), "--out", "out", "--seed", "1"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": "other"}, check=True)
    clean, spoilt = rows("out/trials.csv")
    assert (clean["path_corrupt"], spoilt["path_corrupt"]) == ("0.0", "0.05")
    assert int(spoilt["goodput_bps"]) < int(clean["goodput_bps"]) / 2
    assert "0%; 5%" in Path("out/report.html").read_text()
