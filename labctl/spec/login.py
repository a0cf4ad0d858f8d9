"""How Ansible would log in to a host, and where labctl cannot follow it."""

import shlex
import shutil
from dataclasses import dataclass, field

_HARMLESS_SUDO_FLAGS = {"-H", "-S", "-n", "--set-home", "--stdin", "--non-interactive"}


@dataclass(frozen=True)
class Login:
    """The options of Ansible's ssh and sudo plugins, under their own names."""

    connection: str = "ssh"
    host: str = ""
    port: str = ""
    remote_user: str = ""
    password: str = field(default="", repr=False)
    password_mechanism: str = ""
    timeout: str = ""
    private_key_file: str = ""
    has_private_key: bool = False
    pkcs11_provider: str = ""
    ssh_executable: str = "ssh"
    # A ProxyCommand among these may hold a password.
    ssh_args: str = field(default="", repr=False)
    ssh_common_args: str = field(default="", repr=False)
    ssh_extra_args: str = field(default="", repr=False)

    become: bool = True
    become_method: str = "sudo"
    become_user: str = "root"
    become_exe: str = "sudo"
    become_flags: str = ""
    has_become_password: bool = False

    unreadable: str = ""
    """An option that Ansible could not work out."""

    def obstacle(self) -> str | None:
        """Why labctl cannot connect as Ansible would, and the cure."""
        if self.unreadable:
            return (
                f"Ansible cannot work out its login's {self.unreadable}; correct that value, "
                "or define the variable that it uses"
            )
        if self.connection not in ("ssh", "local"):
            return _cannot(f"connect by {self.connection}", "set 'ansible_connection: ssh'")
        if shutil.which(self.ssh_executable) != shutil.which("ssh"):
            return _cannot(
                f"connect through {self.ssh_executable}",
                "set 'ansible_ssh_executable: ssh', and reach the host by a ProxyCommand",
            )
        if self.has_private_key:
            return _cannot(
                "use the key in ansible_private_key",
                "remove that variable, and give ansible_private_key_file or use an agent",
            )
        if self.pkcs11_provider and self.password:
            return _cannot(
                "unlock a PKCS#11 token",
                "remove ansible_ssh_pkcs11_provider and its PIN, and run: "
                f"ssh-add -s {shlex.quote(self.pkcs11_provider)}",
            )
        return None

    def become_obstacle(self, *, is_root: bool) -> str | None:
        """Why `sudo -n`, which is all that labctl does, is not what Ansible does."""
        if not self.become:
            return None
        if self.become_user != "root":
            return _cannot(f"become {self.become_user}", "set 'ansible_become_user: root'")
        if is_root:  # Ansible then leaves it out too
            return None
        if self.become_method != "sudo":
            instead, cure = self.become_method, "ansible_become_method: sudo"
        elif self.become_exe not in ("", "sudo", "/usr/bin/sudo"):
            instead, cure = "another program than sudo", "ansible_become_exe: sudo"
        elif not _HARMLESS_SUDO_FLAGS.issuperset(self.become_flags.split()):
            instead, cure = f"sudo {self.become_flags}", "ansible_become_flags: -H -S -n"
        else:
            return None
        return _cannot(f"become root by {instead}", f"set '{cure}', or log in as root")


def _cannot(what: str, cure: str) -> str:
    return f"Ansible would {what}, which labctl cannot; {cure}"
