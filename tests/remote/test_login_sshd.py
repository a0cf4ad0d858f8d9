"""Ansible and labctl log in to a real sshd on loopback, which has accounts of its own."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, eventually, write

from labctl.remote.host import HostError, Remote
from labctl.spec.ansible import try_playbook
from labctl.spec.inventory import load_inventory

pytestmark = [pytest.mark.namespaces, pytest.mark.skipif(os.geteuid() != 0, reason="needs root")]

START = """\
for file in passwd shadow sudoers; do mount --bind $file /etc/$file; done
mount -t tmpfs run /run && mkdir /run/sshd && cp key.pub /run/authorized
exec /usr/sbin/sshd -D -f sshd_config -E "$PWD/log"
"""
WHO = "echo login: ${SUDO_USER:-$USER} $(id -un) $SSH_CONNECTION"


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        ports = [each.getsockname()[1] for each in (a, b)]
    for key in ("host_key", "key", "other"):
        output("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    users = {"root": 0, "olduser": 64001, "newuser": 64002, "sshd": 64003}
    hashed = output("openssl", "passwd", "-6", "s3cret")
    write("".join(f"{u}:x:{n}:{n}::/:/bin/bash\n" for u, n in users.items()), "passwd")
    write("".join(f"{user}:{hashed}:1::::::\n" for user in users), "shadow")
    rules = "olduser ALL=(ALL) NOPASSWD: ALL\nnewuser ALL=(ALL) ALL\n"
    defaults = "Defaults !fqdn, !pam_session, !syslog, env_keep += SSH_CONNECTION\n"
    write(defaults + rules, "sudoers").chmod(0o440)
    write(
        f"HostKey {Path.cwd()}/host_key\nAuthorizedKeysFile /run/authorized\nStrictModes no\n"
        "PidFile none\nMaxStartups 100\n"
        + "".join(f"ListenAddress 127.0.0.1:{p}\n" for p in ports),
        "sshd_config",
    )
    write("".join(f"[127.0.0.1]:{p} {Path('host_key.pub').read_text()}" for p in ports), "known")
    log = write("", "log")
    with subprocess.Popen(["unshare", "--mount", "bash", "-ec", START]) as sshd:
        try:
            eventually(lambda: log.read_text().count("listening") == len(ports))
            yield ports
        finally:
            sshd.terminate()


def hosts_of(port, cases):
    write(
        f"[defaults]\nremote_user = newuser\nremote_port = {port}\nprivate_key_file = key\n"
        "[ssh_connection]\nssh_args = -F none -o UserKnownHostsFile=known\n",
        "ansible.cfg",
    )
    common = {"ansible_host": "127.0.0.1", "labctl_address": "198.18.0.1", "labctl_interface": "e"}
    write(json.dumps({"all": {"vars": common, "hosts": cases}}), "hosts.json")
    return load_inventory("hosts.json").hosts


def who(answer):
    """The account, the user that it became, our address and its port."""
    account, became, source, _, _, port = answer.partition("login: ")[2].split()[:6]
    return account, became, source, int(port)


def labctls(host):
    remote = Remote(host, "token", {})
    try:
        remote.log_in()
        return who(remote.ask(WHO))
    finally:
        remote.close()


def test_both_arrive_as_the_same_user_by_the_same_way(ports):
    plain, wrong_key = {"ansible_become": False}, {"ansible_private_key_file": "other"}
    hosts = hosts_of(
        ports[0],
        {
            "cfg": plain,
            "both": {
                "ansible_ssh_user": "olduser",
                "ansible_ssh_port": ports[1],
                "ansible_user": "newuser",
                "ansible_port": ports[0],
            },
            "password": {**plain, **wrong_key, "ansible_password": "s3cret"},
            "source": {**plain, "ansible_ssh_extra_args": "-4 -b 127.0.0.9"},
            "spare-password": {"ansible_user": "olduser", "ansible_become_password": "s3cret"},
        },
    )
    expected = {
        "cfg": ("newuser", "newuser", "127.0.0.1", ports[0]),
        "both": ("olduser", "root", "127.0.0.1", ports[1]),
        "password": ("newuser", "newuser", "127.0.0.1", ports[0]),
        "source": ("newuser", "newuser", "127.0.0.9", ports[0]),
        "spare-password": ("olduser", "root", "127.0.0.1", ports[0]),
    }
    assert {name: labctls(host) for name, host in hosts.items()} == expected
    command = [Path(sys.executable).with_name("ansible"), "all", "-i", "hosts.json", "--become"]
    command += ["-m", "raw", "-a", WHO, "--tree", "seen"]
    subprocess.run(command, env=os.environ | {"LC_ALL": "C.UTF-8"}, input=b"", check=True)
    seen = {file.name: json.loads(file.read_text()) for file in Path("seen").iterdir()}
    assert {name: who(result["stdout"]) for name, result in seen.items()} == expected


def test_a_play_logs_in_by_password_although_labctl_is_not_on_the_path(ports, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    by_password = {"ansible_private_key_file": "other", "ansible_password": "s3cret"}
    hosts_of(ports[0], {"password": by_password})
    tasks = [{"raw": WHO, "register": "seen"}, {"debug": {"msg": {"who": "{{ seen.stdout }}"}}}]
    play = write(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]), "play.yaml")
    Path("callback_plugins").symlink_to(ROOT / "playbooks/callback_plugins")
    played = try_playbook(str(play.resolve()), Path("hosts.json"), {}, lambda _: None)
    assert played.failures == {}
    assert [who(answer)[0] for _, answer in played.notes("who")] == ["newuser"]


def test_a_refusal_names_its_cause(ports, monkeypatch):
    wrong_key = {"ansible_private_key_file": "other"}
    only = {"ansible_ssh_extra_args": "-o IdentitiesOnly=yes"}
    refused = {
        "would give sudo a password": {"ansible_become_password": "s3cret"},
        "add your key": {**wrong_key, **only},
        "check ansible_password": {**wrong_key, **only, "ansible_password": "s3cret?"},
        "cannot follow IdentityAgent": {
            **wrong_key,
            "ansible_ssh_extra_args": "-o IdentityAgent=elsewhere",
        },
        r"accept it: ssh -o UserKnownHostsFile=\S+/\.ssh/known_hosts": {
            "ansible_ssh_args": "-o UserKnownHostsFile=/dev/null"
        },
    }
    by_agent = [wrong_key, {**only, "ansible_private_key_file": "key.pub"}]
    cases = {f"h{i}": case for i, case in enumerate([*refused.values(), *by_agent])}
    hosts = list(hosts_of(ports[0], cases).values())
    monkeypatch.setenv("SSH_AUTH_SOCK", "agent")
    with subprocess.Popen(["ssh-agent", "-D", "-a", "agent"], stdout=subprocess.DEVNULL) as agent:
        try:
            eventually(Path("agent").exists)
            output("ssh-add", "key")
            for message, host in zip(refused, hosts, strict=False):
                with pytest.raises(HostError, match=message) as failure:
                    labctls(host)
                assert "s3cret" not in str(failure.value)
            assert [labctls(host)[0] for host in hosts[len(refused) :]] == ["newuser"] * 2
        finally:
            agent.terminate()
