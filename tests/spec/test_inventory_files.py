"""Inventories as people type and save them; no host is contacted."""

import pytest
from support import write

from labctl import InputError
from labctl.spec.inventory import load_inventory

YAML = """\
all:
  hosts:
    a: &a
      labctl_interface: eth1
      labctl_address: 198.18.0.1/24
      labctl_cpus: 2,3
      labctl_bmc: {kind: ipmi, address: bmc.invalid, password: "0123 #s3cret"}
"""
INI = """\
[lab]
a labctl_address=198.18.0.1/24 labctl_cpus=2,3  # near the NIC
[lab:vars]
labctl_interface=eth1
labctl_bmc={"kind": "ipmi", "address": "bmc.invalid", "password": "0123 #s3cret"}
"""
GOOD = {
    "hosts.ini": INI,
    "HOSTS.YML": YAML,
    "windows.yaml": "\ufeff" + YAML.replace("\n", "\r\n"),
    "merged.yaml": YAML + "    b: {<<: *a, labctl_address: 198.18.0.2/24}\n",
}
BAD = {
    "tab.yaml": (YAML.replace("      labctl_cpus", "\tlabctl_cpus"), r"tab\.yaml:6: .*Tabs"),
    "twice.yaml": (YAML + "    a: {}\n", r"twice\.yaml:8: a: repeated key .first on line 3"),
    "octal.yaml": (YAML.replace('"0123 #s3cret"', "0123"), "password: .* put it in quotes"),
    "wide.yaml": (YAML.encode("utf-16"), "save it as UTF-8"),
    "marked.ini": ("\ufeff" + INI, "without a byte-order mark"),
    "section.ini": (INI.replace(":vars", ":var"), "unknown type: var"),
    "comment.ini": (INI + "ansible_user=lab  # checked\n", "ansible_user: .* its own line"),
    "json.ini": (INI.replace('"}', '", "verify_tls": false}'), "labctl_bmc: .* True or False"),
}


@pytest.mark.parametrize("name", GOOD)
def test_each_form_gives_the_same_host(name):
    lab = load_inventory(str(write(GOOD[name], name))).hosts["a"].lab
    assert (str(lab.address), lab.interface, lab.cpus) == ("198.18.0.1/24", "eth1", "2,3")
    assert lab.bmc.password.get_secret_value() == "0123 #s3cret"


def test_without_a_suffix_each_format_has_its_say():
    with pytest.raises(InputError, match=r"As yaml: .*\nAs ini: .*unknown type: var$"):
        load_inventory(str(write(BAD["section.ini"][0], "hosts")))


@pytest.mark.parametrize("name", BAD)
def test_a_fault_takes_one_line_and_shows_no_password(name):
    content, message = BAD[name]
    with pytest.raises(InputError, match=message) as failure:
        load_inventory(str(write(content, name)))
    assert "\n" not in str(failure.value)
    assert "s3cret" not in str(failure.value)
