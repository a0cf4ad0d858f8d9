"""A host that drops off the management network in mid-trial."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import ON_RIG, eventually, sets, write

pytestmark = pytest.mark.namespaces


def test_the_attempt_is_kept_apart_and_the_trial_counts_once(run, rig):
    inventory = rig.variant(labctl_lease="10s")  # also how long labctl waits for a lost host
    command = [sys.executable, "-m", "labctl", "run", write(ON_RIG), *sets("duration=3s")]
    with subprocess.Popen(
        [*command, "-i", inventory, "--out", "out"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            eventually(lambda: list(rig.state.glob("hosts.d/client1/*/lease/trial/raw/*.late")))
            rig.on("jump", "ip route add unreachable 198.19.0.1")
            rig.on(
                "jump",
                "for pid in $(ip netns pids $(ip netns identify)); do "
                "if grep -qsa TCP:198.19.0.1: /proc/$pid/cmdline && "
                "grep -qsx socat /proc/$pid/comm; then kill -KILL $pid; fi; done",
            )
            eventually(lambda: list(Path().glob("out/attempts/*")), seconds=120)
        finally:
            rig.on("jump", "ip route del unreachable 198.19.0.1 || true")
        said = process.communicate(timeout=180)[1]
    assert "will be tried again: client1: no connection" in said
    # It goes on by itself, unless it finds that the host has given up its lease.
    assert process.returncode == 0 or "the lease ran out" in said
    results = run("duration=3s", inventory=inventory, options=["--resume"])
    assert list(results.trials.status) == ["ok"]
    first, *later = (
        path.read_text() for path in sorted(Path().glob("out/attempts/*/outcome.json"))
    )
    assert "client1: no connection" in first
    assert all("the lease ran out" in outcome for outcome in later)
