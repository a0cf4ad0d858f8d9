import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support import ON_RIG, ROOT, sets, write

import labctl

pytest.register_assert_rewrite("real_time")


class Rig:
    """tools/rig's namespaces, seen from outside labctl."""

    def __init__(self, inventory):
        self.inventory, self.state = Path(inventory), Path(inventory).parent
        self.prefix = (self.state / "namespaces").read_text().split()[0].removesuffix("jump")
        self._record_the_emulator()

    def _record_the_emulator(self):
        """Each trial then keeps the delay that it set, and the counters of its shaper."""
        inventory = YAML(typ="safe").load(self.inventory)
        path = inventory["all"]["vars"]["labctl_paths"]["default"]
        path["apply"] += 'echo "$ONE_WAY_MS" >raw/told\n'
        # The emulator is also reset outside any trial, where there is no such folder.
        path["reset"] = f"[ ! -e raw/told ] || tc -s qdisc >raw/shaper\n{path['reset']}"
        YAML().dump(inventory, self.inventory)

    def on(self, host, script):
        command = ["ip", "netns", "exec", self.prefix + host, "bash", "-ec", script]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def as_host(self, number, script):
        """Over SSH, and so with the host's own view of its system."""
        command = ["ssh", "-F", self.state / "ssh_config", f"root@198.19.0.{number}", script]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def settings(self):
        """All that a trial changes, and all that it starts."""
        show = (
            "cat /sys/class/net/*/{mtu,tx_queue_len} /proc/sys/net/ipv4/tcp_{r,w}mem; tc qdisc; "
            "for pid in $(ip netns pids $(ip netns identify)); do cat /proc/$pid/comm || :; done"
            " | grep -E '^(iperf|tcpdump|python)' || true"
        )
        return {host: self.on(host, show) for host in ("client1", "client2", "server", "emulator")}

    def leases(self):
        return sorted(path.parts[-3] for path in self.state.glob("hosts.d/*/*/lease"))

    def variant(self, hosts=None, **variables):
        """The inventory with some variables changed, in the current folder."""
        inventory = YAML(typ="safe").load(self.inventory)
        inventory["all"]["vars"].update(variables)
        for host, changes in (hosts or {}).items():
            inventory["all"]["hosts"].setdefault(host, {}).update(changes)
        YAML().dump(inventory, Path("variant.yaml"))
        return Path("variant.yaml").resolve()

    def default_path(self):
        return YAML(typ="safe").load(self.inventory)["all"]["vars"]["labctl_paths"]["default"]


@contextmanager
def _started(kind):
    if os.geteuid():
        pytest.skip("the namespaces rig needs root")
    # Not under pytest's folder, which the rig's other accounts could not enter.
    state = tempfile.mkdtemp(prefix="labctl-rig-", dir="/var/tmp")
    Path(state).chmod(0o755)
    environment = os.environ | {"LABCTL_RIG": state}
    try:
        up = [ROOT / "tools/rig", "up", kind]
        yield Rig(subprocess.check_output(up, env=environment, text=True).splitlines()[-1])
    finally:
        subprocess.run([ROOT / "tools/rig", "down"], env=environment, check=True)


@pytest.fixture(scope="session")
def started_rig():
    with _started("namespaces") as rig:
        yield rig


@pytest.fixture(scope="module")
def awkward():
    with _started("awkward") as rig:
        yield rig


@pytest.fixture
def rig(started_rig):
    """Whatever a test does, labctl must leave the hosts as it found them."""
    before = started_rig.settings()
    yield started_rig
    assert (started_rig.settings(), started_rig.leases()) == (before, [])


@pytest.fixture(params=["busy", pytest.param("idle", marks=pytest.mark.idle)])
def is_idle(request):
    """Gives a test a second form for `-m idle`, which may also assert how fast things were."""
    return request.param == "idle"


@pytest.fixture
def run(cli, rig):
    def run(*overrides, inventory=None, options=(), exit_code=0, text=ON_RIG, report=False):
        words = ("-i", inventory or rig.inventory, *sets(*overrides), "--out", "out", *options)
        with pytest.MonkeyPatch.context() as patch:
            if not report:  # which takes longer than a short trial
                patch.setattr("labctl.report.review.write_review_of", lambda run: None)
            run.result = cli("run", write(text), *words)
        assert run.result.exit_code == exit_code, run.result.output
        return labctl.load("out") if Path("out").exists() else run.result.stderr

    return run
