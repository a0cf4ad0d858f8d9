"""Advice that Redfish and IPMI share."""

from labctl.spec.lab_variables import Bmc


def login_cure(bmc: Bmc) -> str:
    if not bmc.password.get_secret_value():
        return (
            "the password in its labctl_bmc is empty, so give one; if it comes from a vault, "
            "define that variable in group_vars/ beside the inventory"
        )
    return "check its user and password"
