"""A profile's hardware settings: on a veth of its own, and on stand-ins for a NIC and for /sys."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SMALL, plan_of, write

from labctl.bundle import hardware
from labctl.bundle.compile import whole_library
from labctl.errors import InputError
from labctl.instruments.nics import read_nics
from labctl.spec.tuning import Tuning
from labctl.testbed.ssh.tuning import tuning_findings

ROLE = ROOT / "playbooks/roles/test_network"
UUTILS = Path("/usr/lib/cargo/bin/coreutils")
CPUS = "sys/devices/system/cpu"
NIC = {
    "driver": "e1000e",
    "ring": {"rx": "256", "tx": "256"},
    "coalesce": {"adaptive-rx": "on", "rx-usecs": "3"},
    "pause": {"autoneg": "on", "rx": "on", "tx": "on"},
}
EVERYTHING = (
    "{rings: max, coalescing: {adaptive_rx: false, rx_usecs: 50}, pause: false, "
    "governor: performance, irq_cpus: near, gso_max_size: 16000}"
)
WIRE = """\
mount -t sysfs sysfs /sys
ip link add name test0 up type veth peer name far
ip link set far up
"""


@pytest.fixture
def server():
    """Two NUMA nodes of two CPUs, and a card with three interrupts on the second."""
    write("0-3\n", f"{CPUS}/online")
    for cpu in range(4):
        policy = f"{CPUS}/cpufreq/policy{cpu}"
        write("performance powersave\n", f"{policy}/scaling_available_governors")
        write("powersave\n" if cpu else "performance\n", f"{policy}/scaling_governor")
    write("2-3\n", "sys/class/net/test0/device/local_cpulist")
    for irq in (40, 41, 42, 43):
        write("msix\n", f"sys/class/net/test0/device/msi_irqs/{irq}")
    for irq in (9, 40, 41, 42):
        write("0-3\n", f"proc/irq/{irq}/smp_affinity_list")
    write(json.dumps(NIC), "nic.json")
    stand_in = Path(__file__).with_name("stand_in_ethtool.py")
    write(f'#!/bin/sh\nexec {sys.executable} -IS {stand_in} "$@"\n', "bin/ethtool").chmod(0o755)


def on_host(script, **variables):
    """LABCTL_ROOT keeps it from this machine's own governors and interrupts."""
    environment = {"PATH": f"{Path.cwd()}/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LABCTL_ROOT": "."}
    command = ["unshare", "--map-root-user", "--net", "--mount", "bash", "-c", WIRE + script]
    return subprocess.run(command, env=environment | variables, capture_output=True, text=True)


class Host:
    def ask(self, script):
        return on_host(script).stdout


def tuning(text):
    return plan_of(SMALL, f"tuning={text}").cells[0].setup.tuning


def trial(profile, then="", ipv6=False):
    asked = tuning(profile)
    steps = hardware.of_link(asked, "test0", ipv6) | hardware.of_interrupts(asked, "test0")
    lines = "\n".join((steps | hardware.of_host(asked, "test0")).values())
    library = write(whole_library(), "lib.sh")
    return on_host(f"mkdir -p raw; . ./{library}\nprepare() {{\n{lines}\n}}\nprepare\n{then}")


def state():
    files = sorted([*Path().glob("proc/irq/*/*"), *Path().glob(f"{CPUS}/*/*/scaling_governor")])
    return json.loads(Path("nic.json").read_text()), [file.read_text().strip() for file in files]


def assert_tuned():
    nic, files = state()
    assert nic["ring"] == {"rx": "4096", "tx": "2048"}
    assert nic["coalesce"] == {"adaptive-rx": "off", "rx-usecs": "50"}
    assert (nic["pause"]["rx"], nic["pause"]["tx"]) == ("off", "off")
    assert files == ["2", "3", "2", "0-3", *["performance"] * 4]


@pytest.mark.parametrize("driver", ["e1000e", "i40e"])
def test_a_trial_changes_each_once_and_puts_it_back(server, driver):
    write(json.dumps(NIC | {"driver": driver}), "nic.json")
    before = state()
    done = trial(EVERYTHING, "cp journal first; rm writes; prepare; cmp journal first")
    assert (done.returncode, done.stderr, Path("writes").exists()) == (0, "", False)
    assert_tuned()
    assert on_host(". ./lib.sh; run_journal; cp first journal; run_journal").returncode == 0
    assert state() == before


def test_a_size_that_the_driver_rounds_fails_the_trial_and_is_undone(server):
    before = state()
    done = trial("{rings: {rx: 1000}}")
    assert (done.returncode, "rx reads back as '1024', not '1000'" in done.stderr) == (1, True)
    assert (on_host(". ./lib.sh; run_journal").returncode, state()) == (0, before)


# Prints a transfer's largest bundle, once it has seen 500 and one of them is above its argument.
# Bundles grow with the rate, which takes longer on a busy machine.
FLOOD = """\
import os, socket, sys, threading, time
tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(0x86DD))
listener = socket.create_server(("::1", 0), family=socket.AF_INET6)
sender = socket.create_connection(listener.getsockname()[:2])
sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")
receiver = listener.accept()[0]
def repeat(action, argument):
    while True:
        action(argument)
for job in ((sender.sendall, bytes(2**22)), (receiver.recv, 2**22)):
    threading.Thread(target=repeat, args=job).start()
largest, deadline = 0, time.monotonic() + 60
while largest <= int(sys.argv[1]) and time.monotonic() < deadline:
    largest = max(largest, *(tap.recv_into(bytearray(1), 1, socket.MSG_TRUNC) for _ in range(500)))
print(largest, flush=True)
os._exit(0)
"""


@pytest.mark.parametrize(("size", "least"), [(65536, 1500), (185000, 65536)])
def test_big_tcp_sends_bundles_beyond_64_kib(size, least):
    (line,) = hardware.of_link(tuning(f"{{gso_max_size: {size}}}"), "lo", ipv6=True).values()
    write(FLOOD, "flood.py")
    write(whole_library(), "lib.sh")
    sends = f"ip link set lo mtu 1500 up; {line}; {sys.executable} flood.py {least}"
    done = on_host(f"mkdir raw; . ./lib.sh; {sends}")
    if Path("raw/skipped").exists():
        pytest.skip("this machine is too old for BIG TCP")
    assert least < int(done.stdout) <= size, done.stderr


def test_a_bond_stands_for_its_ports(server):
    for port, speed in (("port0", 10000), ("port1", 25000)):
        write(f"{speed}\n", f"sys/class/net/{port}/speed")
        Path(f"sys/class/net/{port}/device").mkdir()
        Path(f"sys/class/net/bond0/lower_{port}").mkdir(parents=True)
    write("", "raw/links")
    write(whole_library(), "lib.sh")
    on_host(". ./lib.sh; record_nics before bond0; record_nics after bond0")
    assert read_nics(Path("raw"), ["bond0"])["bond0"].speed_bps == 35 * 10**9


def test_an_interrupt_that_has_gone_does_not_hold_up_the_restore(server):
    assert trial("{irq_cpus: 1}", "rm -r proc/irq/41; run_journal").returncode == 0
    assert set(state()[1][:3]) == {"0-3"}


@pytest.mark.parametrize(("asked", "cpus"), [("near", "2,3"), ("[0, 2-3]", "0,2,3")])
def test_programs_get_their_cpus(server, asked, cpus):
    assert trial(f"{{program_cpus: {asked}}}").returncode == 0
    assert Path("raw/program-cpus").read_text() == f"{cpus}\n"


def test_what_the_hardware_lacks_is_said_once_and_then_skipped():
    write("0-3\n", f"{CPUS}/online")
    lacking = "{rings: max, pause: false, governor: performance, irq_cpus: near}"
    tunings = [tuning(lacking), tuning(lacking.replace("{", "{mtu: 9000, "))]
    found = list(tuning_findings(Host(), "test0", tunings))
    assert trial(lacking).returncode == 0
    skipped = Path("raw/skipped").read_text().splitlines()
    assert len(skipped) == 4
    assert found == [(f"cannot set {each}; trials go on without that", False) for each in skipped]


@pytest.mark.parametrize(
    ("profiles", "said"),
    [
        (["{rings: 8192}"], "the rx ring of test0 holds 4096 at most, not 8192"),
        (["{governor: ondemand}"], "choose from: performance powersave"),
        (["{irq_cpus: 3-4}"], "there is no CPU 4 for the interrupts of test0"),
        (["{program_cpus: 7}"], "there is no CPU 7 for the programs' CPUs"),
        (["{coalescing: {rx_frames: 1}}", "{coalescing: {rx_frames: 2}}"], "the cells compare"),
    ],
)
def test_what_would_spoil_the_run_stops_it(server, profiles, said):
    (finding,) = tuning_findings(Host(), "test0", map(tuning, profiles))
    assert (said in finding.text, finding.stops_the_run) == (True, True), finding


def test_a_sweep_goes_on_without_a_setting_that_it_does_not_vary(server):
    tunings = [tuning(f"{{coalescing: {{rx_frames: 1, rx_usecs: {n}}}}}") for n in (1, 2)]
    assert [each.stops_the_run for each in tuning_findings(Host(), "test0", tunings)] == [False]


def test_irqbalance_and_a_fixed_offload_are_found_beforehand(server):
    write("irqbalance\n", "proc/77/comm")
    (finding,) = tuning_findings(Host(), "test0", [tuning("{irq_cpus: near}")])
    assert "systemctl disable --now irqbalance" in finding.text
    Path("bin/ethtool").unlink()
    (finding,) = tuning_findings(Host(), "test0", [Tuning(offloads={"lro": True, "gro": True})])
    assert finding == ("test0 cannot turn lro on; remove it from 'offloads'", True)


def test_the_rehearsal_changes_nothing(server):
    before = state()
    assert list(tuning_findings(Host(), "test0", [tuning(EVERYTHING)])) == []
    assert state() == before


def rendered(*profiles):
    """Each one's tuning.conf."""
    tasks = [
        {
            "template": {"src": f"{ROLE}/templates/tuning.conf.j2", "dest": f"{Path.cwd()}/{n}"},
            "vars": {"test_network_tuning": profile},
        }
        for n, profile in enumerate(profiles)
    ]
    play = write(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]), "play.yaml")
    command = [sys.executable, "-m", "ansible", "playbook", "-i", "one,", "-c", "local", play]
    command += ["-e", f"ansible_python_interpreter={sys.executable}"]
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return [Path(str(n)).read_text() for n in range(len(profiles))]


def provision(script, conf="#"):
    return on_host(
        f'network() {{ bash {ROLE}/files/labctl-network "$@"; }}\n{script}',
        NETWORK="interface test0",
        TUNING=conf,
        HARDWARE=(ROLE / "files/hardware.sh").read_text(),
    )


def test_provisioning_plans_what_it_then_does_once(server):
    as_written = {"rings": "max", "coalescing": {"adaptive_rx": False, "rx_usecs": 50}}
    as_written |= {"pause": False, "governor": "performance", "irq_cpus": "near"}
    conf, of_plain_ansible, paced = rendered(
        tuning(EVERYTHING).model_dump(exclude_none=True),
        as_written | {"gso_max_size": 16000},
        {"pacing": "2.5Gbit"},
    )
    assert conf == of_plain_ansible
    assert paced.endswith("\nqdisc fq\npacing 2.5Gbit\n")
    done = provision("for mode in plan apply apply; do network $mode; echo == $?; done", conf)
    plan, first, second, _ = done.stdout.split("== 0\n")
    assert (plan, second) == (first, "")
    assert "change: gso_" in first
    assert_tuned()


@pytest.mark.skipif(not UUTILS.is_dir(), reason="needs Debian's rust-coreutils")
def test_provisioning_twice_works_with_uutils():
    write("#!/bin/sh\n", "bin/systemctl").chmod(0o755)
    twice = "network apply && TUNING='mtu 9000' network apply"
    done = provision(f"export PATH={UUTILS}:$PATH UNIT='[Unit]'; {twice}")
    assert (done.returncode, done.stderr) == (0, "")
    assert Path("etc/labctl-tuning.conf").read_text() == "mtu 9000\n"
    assert Path("usr/local/sbin/labctl-network").stat().st_mode & 0o777 == 0o755


def test_networkd_is_told_to_keep_off_once():
    write("", "run/systemd/netif/state")
    write("#!/bin/sh\n", "bin/systemctl").chmod(0o755)
    write('#!/bin/sh\necho "$*" >>asked\n', "bin/networkctl").chmod(0o755)
    done = provision("network apply; network apply")
    assert done.stdout == "change: write /run/systemd/network/00-labctl.network\n"
    text = Path("run/systemd/network/00-labctl.network").read_text()
    assert text == "[Match]\nName=test0\n\n[Link]\nUnmanaged=yes\n"
    assert Path("asked").read_text().count("reload") == 1


@pytest.mark.parametrize(
    ("profile", "cure"),
    [
        ("{pacing: 40Gbit}", "34Gbit at most"),
        ("{pacing: 900}", "write its unit"),
        ("{pacing: 1Gbit, qdisc: pfifo}", "needs the qdisc fq"),
        ("{rings: big}", "such as 4096, or max"),
        ("{coalescing: {rx-usecs: 5}}", "did you mean 'rx_usecs'"),
        ("{pause: maybe}", "true or false"),
        ("{irq_cpus: 5-2}", "a list such as 2-5,8"),
        ("{program_cpus: '1;id'}", "a list such as 2-5,8"),
        ("{gro_max_size: 100000, offloads: {gro: false}}", "no effect with gro off"),
    ],
)
def test_a_bad_profile_gets_its_cure(profile, cure):
    with pytest.raises(InputError, match=cure):
        tuning(profile)
