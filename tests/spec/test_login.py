"""labctl's login against Ansible's, which runs a stand-in for ssh. No host is contacted."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import write

from labctl import InputError
from labctl.remote.openssh import resolve
from labctl.spec.inventory import load_inventory

# Notes what the real ssh makes of Ansible's arguments. The last is the command: the host's name.
RECORDER = """\
#!/bin/bash
name=$(grep -o 'case-[a-z0-9-]*' <<<"${!#}")
/usr/bin/ssh -G "$@" >"seen/$name"
"""
SSH_CONFIG = "Host alias\n HostName real.invalid\n User configured\n Port 2300\n IdentityFile k3\n"
CASES = {
    "nothing": {},
    "new": {"ansible_host": "new.invalid", "ansible_user": "new", "ansible_port": 2202},
    "both": {
        "ansible_ssh_host": "old.invalid",
        "ansible_host": "new.invalid",
        "ansible_ssh_user": "old",
        "ansible_user": "new",
        "ansible_ssh_port": 2201,
        "ansible_port": 2202,
        "ansible_ssh_private_key_file": "k1",
        "ansible_private_key_file": "k2",
    },
    "null": {"ansible_ssh_user": None, "ansible_user": "new", "ansible_port": None},
    "empty": {"ansible_ssh_user": "", "ansible_user": "new", "ansible_ssh_args": ""},
    "template": {"ansible_user": "{{ inventory_hostname }}", "ansible_port": "{{ 2200 + 5 }}"},
    "args-first": {
        "ansible_ssh_args": "-o User=args -p 2203 -i k3",
        "ansible_user": "new",
        "ansible_port": 2202,
        "ansible_private_key_file": "k1",
    },
    "common-later": {"ansible_ssh_common_args": "-l common -o Port=2204", "ansible_user": "new"},
    "extra-last": {
        "ansible_ssh_common_args": "-o HostName=common.invalid",
        "ansible_ssh_extra_args": "-o HostName=extra.invalid -l extra",
    },
    "alias": {"ansible_host": "alias", "ansible_ssh_args": "-F ssh_config"},
    "prefers": {
        "ansible_ssh_common_args": "-o PreferredAuthentications=password",
        "ansible_private_key_file": "k1",
    },
    "at": {"ansible_host": "someone@at.invalid"},
    "proxy": {"ansible_ssh_args": "-o ProxyCommand='ssh -W gate.invalid:22 gate.invalid'"},
    "spaces": {"ansible_private_key_file": "my key", "ansible_connection": "ansible.builtin.ssh"},
}
CONFIG = """\
[defaults]
remote_user = cfg
remote_port = 2210
private_key_file = k2
[ssh_connection]
ssh_args = -o HostKeyAlias=cfg
ssh_common_args = -o HostName=cfg.invalid
ssh_extra_args = -i k3
"""
ENVIRONMENT = {
    "ANSIBLE_REMOTE_USER": "env",
    "ANSIBLE_REMOTE_PORT": "2220",
    "ANSIBLE_PRIVATE_KEY_FILE": "k1",
    "ANSIBLE_SSH_ARGS": "-o HostKeyAlias=env",
    "ANSIBLE_SSH_COMMON_ARGS": "-o HostName=env.invalid",
}
BOTH_SPELLINGS = """\
[all:vars]
ansible_ssh_user=olduser
ansible_ssh_port=2201
labctl_interface=eth1
[lab]
client1 ansible_host=a.invalid ansible_user=newuser ansible_port=2202 labctl_address=198.18.0.1/24
server ansible_host=b.invalid ansible_user=newuser ansible_port=2202 labctl_address=198.18.0.2/24
"""


def hosts_of(cases):
    common = {"labctl_address": "198.18.0.1/24", "labctl_interface": "eth1"}
    write(json.dumps({"all": {"vars": common, "hosts": cases}}), "hosts.json")
    return load_inventory("hosts.json").hosts


def ansibles_logins():
    write(RECORDER, "recorder").chmod(0o755)
    Path("seen").mkdir()
    command = [sys.executable, "-m", "ansible", "adhoc", "all", "-i", "hosts.json", "-m", "raw"]
    command += ["-a", ": {{ inventory_hostname }}", "-e", "ansible_ssh_executable=./recorder"]
    environment = os.environ | {"LC_ALL": "C.UTF-8", "ANSIBLE_SSH_CONTROL_PATH_DIR": "sockets"}
    done = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    logins = {}
    for file in Path("seen").iterdir():
        pairs = [line.partition(" ")[::2] for line in file.read_text().splitlines()]
        seen = dict(pairs)
        keys = [Path(value).expanduser() for key, value in pairs if key == "identityfile"]
        logins[file.name] = (
            *(seen["user"], seen["hostname"], int(seen["port"])),
            [key.resolve() for key in keys if key.exists()],
            seen.get("proxycommand", ""),
            seen.get("hostkeyalias", f"[{seen['hostname']}]:{seen['port']}"),
        )
    return logins


def labctls_login(host):
    target = resolve(host)
    return (
        *(target.user, target.hostname, target.port),
        [Path(key).resolve() for key in target.key_files],
        "".join(target.proxy[2:]).removeprefix("exec "),
        f"[{target.hostname}]:22" if target.known_as == target.hostname else target.known_as,
    )


@pytest.mark.parametrize(
    ("config", "environment", "plain"),
    [("", {}, ("new", 22)), (CONFIG, {}, ("new", 2210)), (CONFIG, ENVIRONMENT, ("new", 2220))],
    ids=["variables", "ansible.cfg", "environment"],
)
def test_labctl_logs_in_as_ansible_does(monkeypatch, config, environment, plain):
    write(config, "ansible.cfg")
    write(SSH_CONFIG, "ssh_config")
    for key in ("k1", "k2", "k3", "my key"):
        write("", key)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    hosts = hosts_of({f"case-{name}": case for name, case in CASES.items()})
    ours = {name: labctls_login(host) for name, host in hosts.items()}
    assert ours == ansibles_logins()
    assert ours["case-null"][:3:2] == plain


def test_the_older_spelling_wins_even_from_a_group():
    for host in load_inventory(str(write(BOTH_SPELLINGS, "hosts.ini"))).hosts.values():
        target = resolve(host)
        assert (target.user, target.port, host.ansible["port"]) == ("olduser", 2201, "2201")


def test_ansible_cfg_gives_passwords_and_become_but_no_part_of_a_runs_identity():
    write("from-file\n", "password")
    config = "[defaults]\nremote_port = 2210\nconnection_password_file = password\n"
    write(f"{config}[privilege_escalation]\nbecome = true\n", "ansible.cfg")
    hosts = hosts_of(
        {
            "file": {},
            "both": {"ansible_ssh_pass": "old", "ansible_password": "new", "ansible_become": "no"},
            "here": {"ansible_connection": "ansible.builtin.local"},
        }
    )
    assert [resolve(hosts[name]).password for name in ("file", "both")] == ["from-file", "old"]
    assert [host.ansible for host in hosts.values()] == [
        {"connection": "ssh", "become": "True"},
        {"connection": "ssh", "become": "False"},
        {"connection": "local", "become": "True"},
    ]


def test_what_labctl_cannot_follow_is_refused_for_that_host_alone():
    refused = {
        "connect by winrm": {"ansible_connection": "winrm"},
        "connect through /opt/wrapper": {"ansible_ssh_executable": "/opt/wrapper"},
        "key in ansible_private_key": {"ansible_private_key": "s3cret"},
        "ssh-add -s p11.so": {
            "ansible_ssh_pkcs11_provider": "p11.so",
            "ansible_password": "s3cret",
        },
        "become root by su,": {"ansible_become_method": "su"},
        "become postgres": {"ansible_become_user": "postgres"},
        "another program than sudo": {"ansible_become_exe": "sudo su -"},
        "by sudo -i": {"ansible_become_flags": "-i"},
        "login's become_pass": {"ansible_become_password": "s3cret{{ undefined_one }}"},
        "login's port": {"ansible_port": "ssh"},
        "No closing quotation": {"ansible_ssh_args": "-o 'ProxyCommand=s3cret"},
        "have BindInterface": {"ansible_ssh_args": "-B eth0"},
    }
    followed = [
        {"ansible_become_method": "su", "ansible_become": False},
        {"ansible_become_method": "su", "ansible_user": "root"},
        {"ansible_become_method": "ansible.builtin.sudo", "ansible_become_flags": "-H -n"},
        {"ansible_become_password": "s3cret", "ansible_password": "s3cret"},
        {"ansible_ssh_args": "-o 'ProxyCommand=sshpass -p s3cret ssh -W %h:%p gate.invalid'"},
    ]
    cases = enumerate([*refused.values(), *followed])
    hosts = list(hosts_of({f"h{i}": {"ansible_user": "lab", **c} for i, c in cases}).values())
    for message, host in zip(refused, hosts, strict=False):
        with pytest.raises(InputError, match=message) as failure:
            resolve(host)
        assert "s3cret" not in f"{failure.value} {host}"
    for host in hosts[len(refused) :]:
        assert "s3cret" not in f"{resolve(host)} {host}"
