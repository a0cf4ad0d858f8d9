"""What a file in programs/ may say, and what follows from it before any trial is run."""

import os
from pathlib import Path

import pytest
from made_programs import write_program
from support import ROOT, SMALL, plan_of, write

from labctl.errors import InputError
from labctl.parts import registry
from labctl.parts.tool import Need, Tool
from labctl.runner.identity import recipe_digests
from labctl.spec.schema import experiment_schema

ENDS = "server: s {port}\nclient: c {port}\n"
QUIC = "flows.0.protocol=quic"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("server: s {port}\n", ":1: the key 'client' is missing"),
        ("server: s {port}\nclient: c {prot}", ":2: client: there is no placeholder {prot}; did"),
        ("server: s 5000\nclient: c {port}", ":1: server: add {port}"),
        (ENDS + "sends: server", ":3: sends: unknown key; did you mean 'sender'"),
        (ENDS + "protocol: quic", ":3: protocol: say how its bytes are counted"),
        (ENDS + "protocol: udp\ncount: socket", ":4: count: only TCP's sockets count bytes"),
        (ENDS + "count: wire", ":3: count: the wire also carries what is sent twice"),
        (ENDS + "total: got [0-9]+", ":3: total: put one pair of brackets around the number"),
        (ENDS + "total: got ([0-9]+", ":3: total: not a regular expression"),
        (ENDS + "algorithms: [a]", ":3: algorithms: TCP's algorithms are the kernel's"),
        (ENDS + "protocol: udp\nalgorithms: [a, b]", ":4: algorithms: no command is told"),
        (ENDS + "needs: {x: 'y; reboot'}", ":3: needs.x: 'y; reboot' is not allowed"),
        (ENDS + "needs: {x: {apt: ssh-}}", ":3: needs.x.apt: 'ssh-' is not allowed"),
        ("server: s {port}\n\tclient: c", ":2: not valid YAML"),
        ("", ":1: expected lines of the form"),
    ],
)
def test_a_mistake_is_told_with_its_line(cli, text, said):
    write(text, "programs/mine.yaml")
    result = cli("run", write(SMALL), "--set", "flows.0.tool=mine", "--dry-run")
    assert result.exit_code == 2
    assert f"programs/mine.yaml{said}" in result.output


def test_a_file_is_a_tool_that_takes_what_its_commands_use(cli):
    write_program("good", more="needs: {socat: socat, ours: , pv: {apt: pv}}")
    tool = registry.all_of(Tool)["good"]
    assert set(tool.takes) == {"algorithm", "size", "stop"}
    assert tool.needs[1:] == [Need("socat", "socat", "socat"), Need("ours"), Need("pv", "pv")]
    assert "'good'" in str(experiment_schema())
    assert "good" in cli("list").output
    assert plan_of(SMALL).cells[0].setup.flows[0].tool == "iperf2"
    with pytest.raises(InputError, match="good cannot do 'streams'"):
        plan_of(SMALL, "flows.0.tool=good", "flows.0.streams=2")


def test_ecn_is_refused_where_the_server_sends():
    write(ENDS + "sender: server", "programs/mine.yaml")
    with pytest.raises(InputError, match="ecn: ECN is set by flow only where the client sends"):
        plan_of(SMALL, "flows.0.tool=mine", "flows.0.ecn=true")


def test_a_program_may_not_take_the_name_of_a_tool_but_hides_a_shipped_program():
    write(ENDS + "protocol: quic\ncount: output\nalgorithms: ours", "programs/ngtcp2.yml")
    assert plan_of(SMALL, QUIC).cells[0].setup.flows[0].algorithm == "ours"
    write(ENDS, "programs/iperf3.yaml")
    registry.look_again()
    with pytest.raises(InputError, match=r"iperf3\.yaml: a tool called 'iperf3' exists already"):
        plan_of(SMALL)


def test_quics_algorithms_are_not_the_kernels():
    plan = plan_of(SMALL, QUIC, "flows.0.algorithm=bbr2")
    (flow,) = plan.cells[0].setup.flows
    assert (flow.tool, flow.algorithm, flow.kernel_algorithm) == ("ngtcp2", "bbr2", None)
    assert not plan.algorithms and not plan.recipes.used
    with pytest.raises(InputError, match=r"ngtcp2 has no algorithm 'vegas'.*bbr, bbr2, cubic"):
        plan_of(SMALL, QUIC, "flows.0.algorithm=vegas")


def test_only_an_edit_that_changes_what_runs_makes_another_program():
    def digests():
        registry.look_again()
        return recipe_digests(plan_of(SMALL, "flows.0.tool=mine"))

    write(ENDS, "programs/mine.yaml")
    first = digests()
    write(f"# a comment\ndescription: mine\n{ENDS}", "programs/mine.yaml")
    assert digests() == first
    write("print()", "programs/mine/send.py")
    with_script = digests()
    write("print(1)", "programs/mine/send.py")
    assert first != with_script != digests()


def test_a_folder_that_is_too_large_is_refused_unread(cli):
    write(ENDS, "programs/mine.yaml")
    os.truncate(write("", "programs/mine/huge"), 2**40)
    result = cli("run", write(SMALL), "--dry-run")
    Path("programs/mine/huge").unlink()
    assert result.exit_code == 2
    assert "programs/mine goes to the hosts with each trial, and is past the limit" in result.output


@pytest.mark.parametrize("name", ["zeros", "quinn"])
def test_each_example_stands_whole_in_the_manual(name):
    text = (ROOT / f"examples/programs/{name}.yaml").read_text()
    assert text in (ROOT / "docs/programs.md").read_text()


def test_the_lab_names_what_a_program_lacks(cli):
    write_program("good", more="needs: {no-such-command: no-such-package}")
    doctor = cli("doctor", "-i", "virtual")
    assert doctor.exit_code == 1
    assert "lacks no-such-command, which programs/good.yaml needs; run: labctl pro" in doctor.output
    assert "Would install no-such-package" in cli("provision", "-i", "virtual", "--dry-run").output
    refused = cli("run", write(SMALL), "--set", "flows.0.tool=good", "-i", "virtual")
    assert (refused.exit_code, "install no-such-package" in refused.output) == (2, True)
