"""The user's SSH set-up, as OpenSSH itself resolves it: config, keys, jumps and known hosts."""

import os
import re
import shlex
import socket
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from labctl.errors import InputError
from labctl.locations import from_folder
from labctl.spec.inventory import InventoryHost
from labctl.spec.login import Login

_DEFAULT_PORT = 22
_MINIMUM_TIMEOUT_S = 15
_FAMILIES = {"any": socket.AF_UNSPEC, "inet": socket.AF_INET, "inet6": socket.AF_INET6}
_OTHER_ROUTES = ("BindInterface", "ProxyUseFdpass")
_OTHER_CREDENTIALS = ("CertificateFile", "IdentityAgent", "PKCS11Provider")
# Any proxy but a plain ssh, such as sshpass, may have a password among its arguments.
_PRIVATE_OPTION = re.compile(r"(?is)^((?:-o)?\s*(?:ProxyCommand|SetEnv)[\s=]+)(?![\s=]|ssh ).*")

Options = dict[str, list[str]]


@dataclass(frozen=True)
class SshTarget:
    hostname: str
    port: int
    user: str
    key_files: list[str]
    proxy: list[str] = field(repr=False)
    """A command whose input and output reach the host; empty for a direct connection."""
    known_as: str
    known_keys: list[str]
    """Lines of known_hosts."""
    by_hand: str
    """The same connection as a command, fit for messages and so for results."""
    password: str | None = field(repr=False)
    use_agent: bool
    family: socket.AddressFamily
    source_address: str
    timeout_s: int
    unused: list[str]
    """Options that give OpenSSH credentials which labctl lacks."""
    needs_sudo: bool
    """Ansible has a password for sudo, so it is root even where `sudo -n` fails."""


def resolve(host: InventoryHost) -> SshTarget:
    login = host.login
    if obstacle := login.obstacle():
        raise InputError(obstacle)
    words = [*_arguments(login), "--", login.host or host.name]
    options = _effective_options(words)
    if options["userknownhostsfile"] in (["/dev/null"], ["none"]):
        # A common way to skip the check of host keys. labctl does check, and needs a file.
        words = ["-o", f"UserKnownHostsFile={Path.home()}/.ssh/known_hosts", *words]
        options = _effective_options(words)
    hostname, port, user = (options[key][0] for key in ("hostname", "port", "user"))
    if obstacle := login.become_obstacle(is_root=user == "root") or _route_obstacle(options):
        raise InputError(obstacle)
    home = str(Path.home())
    tokens = {"h": hostname, "p": port, "r": user, "n": words[-1], "d": home}

    def files(*keys: str, split: bool = False) -> list[str]:
        names = [n for key in keys for v in options[key] for n in (v.split() if split else [v])]
        paths = (from_folder(Path(), _expand(name, tokens)) for name in names)
        return [str(path) for path in paths if path.is_file()]

    plain_name = hostname if int(port) == _DEFAULT_PORT else f"[{hostname}]:{port}"
    known_as = next(iter(options["hostkeyalias"]), plain_name)
    known_files = files("userknownhostsfile", "globalknownhostsfile", split=True)
    if not login.password:  # Ansible then asks for keys, whatever ssh_config prefers
        options["preferredauthentications"] = ["publickey"]
    key_files = files("identityfile") if _allows(options, "publickey") else []
    sends_password = login.password_mechanism != "disable" and (
        _allows(options, "password") or _allows(options, "keyboard-interactive")
    )
    return SshTarget(
        hostname=hostname,
        port=int(port),
        user=user,
        key_files=key_files,
        proxy=_proxy(options, tokens, words),
        known_as=known_as,
        known_keys=_known_keys(known_as, known_files),
        by_hand=shlex.join(["ssh", *(_PRIVATE_OPTION.sub(r"\1...", word) for word in words)]),
        password=login.password if login.password and sends_password else None,
        use_agent=_uses_agent(options, key_files),
        family=_FAMILIES[options["addressfamily"][0]],
        source_address=next(iter(options["bindaddress"]), ""),
        timeout_s=max(_MINIMUM_TIMEOUT_S, int(login.timeout or 0)),
        unused=[name for name in _OTHER_CREDENTIALS if _is_set(options, name)],
        needs_sudo=login.become and login.has_become_password and user != "root",
    )


def _arguments(login: Login) -> list[str]:
    """In the order of Ansible's own command, since ssh keeps an option's first value."""
    own = []
    if login.port:
        own += ["-p", login.port]
    if login.private_key_file:
        own += ["-o", f'IdentityFile="{from_folder(Path(), login.private_key_file)}"']
    if login.remote_user:
        own += ["-l", login.remote_user]
    try:
        first, common, extra = map(
            shlex.split, (login.ssh_args, login.ssh_common_args, login.ssh_extra_args)
        )
    except ValueError as error:
        raise InputError(
            f"cannot split Ansible's arguments for ssh ({error}); "
            "correct ssh_args, ssh_common_args or ssh_extra_args"
        ) from None
    return [word.strip() for word in (*first, *own, *common, *extra) if word.strip()]


def _is_set(options: Options, name: str) -> bool:
    return options[name.lower()] not in ([], ["no"], ["false"], ["none"])


def _route_obstacle(options: Options) -> str | None:
    for name in _OTHER_ROUTES:
        if _is_set(options, name):
            return (
                f"its SSH settings have {name}, which labctl cannot follow; "
                "use BindAddress or a plain ProxyCommand instead"
            )
    return None


def _allows(options: Options, method: str) -> bool:
    switch = {
        "publickey": "PubkeyAuthentication",
        "password": "PasswordAuthentication",
        "keyboard-interactive": "KbdInteractiveAuthentication",
    }[method]
    preferred = next(iter(options["preferredauthentications"]), method)
    return _is_set(options, switch) and method in preferred.split(",")


def _uses_agent(options: Options, key_files: list[str]) -> bool:
    """Paramiko knows only the agent at $SSH_AUTH_SOCK."""
    ours = ("SSH_AUTH_SOCK", "$SSH_AUTH_SOCK", os.environ.get("SSH_AUTH_SOCK"))
    if not _allows(options, "publickey") or any(a not in ours for a in options["identityagent"]):
        return False
    if _is_set(options, "IdentitiesOnly"):
        return any(_ask("ssh-add", "-T", file).returncode == 0 for file in key_files)
    return True


def _effective_options(words: list[str]) -> Options:
    try:
        answer = _ask("ssh", "-G", *words)
    except FileNotFoundError:
        raise InputError("ssh is missing; run: sudo apt-get install openssh-client") from None
    if answer.returncode:
        raise InputError(f"ssh refuses its settings: {answer.stderr.strip()}")
    options = defaultdict(list)
    for line in answer.stdout.splitlines():
        key, _, value = line.partition(" ")
        options[key].append(value)
    return options


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )


def _expand(text: str, tokens: dict[str, str]) -> str:
    for letter, value in tokens.items():
        text = "%%".join(part.replace(f"%{letter}", value) for part in text.split("%%"))
    return text.replace("%%", "%")


def _proxy(options: Options, tokens: dict[str, str], words: list[str]) -> list[str]:
    if options["proxycommand"]:
        return ["sh", "-c", f"exec {_expand(options['proxycommand'][0], tokens)}"]
    if not options["proxyjump"]:
        return []
    # As OpenSSH does it: another ssh, which of our options inherits the config file only.
    *earlier, last = options["proxyjump"][0].split(",")
    configs = [word[2:] or words[i + 1] for i, word in enumerate(words) if word.startswith("-F")]
    config = ["-F", configs[-1]] if configs else []
    return [
        *("ssh", *config, "-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=yes"),
        *(["-J", ",".join(earlier)] if earlier else []),
        *("-W", f"[{tokens['h']}]:{tokens['p']}", "--"),
        last if "://" in last else f"ssh://{last}",
    ]


def _known_keys(name: str, files: list[str]) -> list[str]:
    """ssh-keygen knows hashed names and wildcards; Paramiko stumbles over markers."""
    lines = [
        line for f in files for line in _ask("ssh-keygen", "-F", name, "-f", f).stdout.splitlines()
    ]
    entries = [line.split() for line in lines if not line.startswith("#")]
    revoked = {entry[3] for entry in entries if entry[0] == "@revoked"}
    return [
        " ".join(["host", *entry[1:3]])
        for entry in entries
        if not entry[0].startswith("@") and entry[2] not in revoked
    ]
