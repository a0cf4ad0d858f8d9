"""Asks Ansible how its ssh and sudo plugins would log in to a host. Nothing is contacted."""

from functools import cache

from ansible import constants
from ansible.cli import CLI
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.loader import become_loader, connection_loader

SSH_OPTIONS = (
    *("host", "port", "remote_user", "password", "password_mechanism", "timeout"),
    *("private_key_file", "private_key", "pkcs11_provider"),
    *("ssh_executable", "ssh_args", "ssh_common_args", "ssh_extra_args"),
)
SUDO_OPTIONS = ("become_user", "become_exe", "become_flags", "become_pass")


class UnreadableError(Exception):
    """Holds an option's name, and not Ansible's words, which may quote a password."""


def labctl_login(variables):
    """The fields of labctl.spec.login.Login, from one host's variables."""
    connection = _short(_variable(variables, "ansible_connection", constants.DEFAULT_TRANSPORT))
    # On the hosts labctl's plays say `become: true`, which outranks ansible.cfg.
    become = connection != "local" or constants.DEFAULT_BECOME
    login = {
        "connection": "ssh" if connection == "smart" else connection,
        "become": boolean(_variable(variables, "ansible_become", become), strict=False),
    }
    try:
        if login["connection"] == "ssh":
            login |= _ssh_options(variables)
        if login["become"]:
            login |= _become_options(variables)
    except UnreadableError as error:
        login["unreadable"] = str(error)
    return login


def _ssh_options(variables):
    options = _options("connection", "ssh", SSH_OPTIONS, variables)
    options["has_private_key"] = bool(options.pop("private_key", None))
    if constants.CONNECTION_PASSWORD_FILE and not options.get("password"):
        options["password"] = _password_from_file()
    return options


def _become_options(variables):
    options = _options("become", "sudo", SUDO_OPTIONS, variables)
    password = options.pop("become_pass", None) or constants.BECOME_PASSWORD_FILE
    method = _variable(variables, "ansible_become_method", constants.DEFAULT_BECOME_METHOD)
    return options | {"become_method": _short(method), "has_become_password": bool(password)}


def _options(kind, plugin, names, variables):
    """Those that a variable, the environment or ansible.cfg sets, by the plugin's own rules."""
    definitions = _definitions(kind, plugin)
    options = {}
    for name in names:
        if name not in definitions:  # in an older Ansible
            continue
        spellings = [each["name"] for each in definitions[name].get("vars", [])]
        try:
            given = {key: variables[key] for key in spellings if key in variables}
            value, origin = constants.config.get_config_value_and_origin(
                name, plugin_type=kind, plugin_name=plugin, variables=given
            )
            if value is not None and origin not in ("default", "var: inventory_hostname"):
                options[name] = str(value)
        except Exception as error:  # an undefined variable raises a class private to Ansible
            raise UnreadableError(name) from error
    return options


@cache
def _definitions(kind, plugin):
    loader = connection_loader if kind == "connection" else become_loader
    loader.get(plugin, class_only=True)  # which registers its options
    return constants.config.get_configuration_definitions(kind, plugin)


@cache
def _password_from_file():
    return CLI.get_password_from_file(constants.CONNECTION_PASSWORD_FILE)


def _variable(variables, name, default):
    value = variables.get(name)
    return default if value is None else value


def _short(plugin):
    return str(plugin).removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")


class FilterModule:
    def filters(self) -> dict[str, object]:
        return {"labctl_login": labctl_login}
