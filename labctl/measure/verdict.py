"""Put a measured trial through its checks, and word its faults for the column `reason`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import cast

from labctl.errors import TrialError
from labctl.measure.checks import capacity, host_checks, nic_checks
from labctl.measure.contributions import Contributions
from labctl.measure.format1 import expected as format1
from labctl.measure.measurement import Measurement
from labctl.parts.check import Check, Fault


def faults_of(trial: Measurement, plugins: Contributions) -> list[Fault]:
    """By the checks that there were when it ran."""
    waived, found = trial.manifest.trial.setup.waive, []
    for name in trial.manifest.checks or format1.CHECKS:
        try:
            own = plugins.of(Check, name, _faults, trial, list[Fault])
        except TrialError as error:
            own = [Fault(f"the check could not be made: {error}", "mend it, or waive it")]
        found += [fault._replace(check=name, waived=name in waived) for fault in own]
    return list(dict.fromkeys(found))


def _faults(check: Check, trial: Measurement) -> list[Fault]:
    given: object = check.faults(trial)
    if given is None:
        return []
    is_several = isinstance(given, Iterable) and not isinstance(given, str | Fault)
    faults = list(cast(Iterable[object], given)) if is_several else [given]
    for each in faults:
        if not isinstance(each, Fault):
            raise TrialError(f"it gave {each!r:.60}, and must yield Fault(cause, cure) or nothing")
    return cast(list[Fault], faults)


def unchecked(trial: Measurement) -> Iterator[str]:
    """The checks for which it recorded too little."""
    yield from host_checks.unmade(trial)
    yield from nic_checks.unmade(trial)
    if capacity.cannot_be_checked(trial):
        yield "capacity"


def reason_of(faults: Iterable[Fault]) -> str:
    by_check = defaultdict(list)
    for fault in faults:
        heading = f"{fault.check} (waived)" if fault.waived else fault.check
        by_check[heading].append(f"{fault.cause}; {fault.cure}" if fault.cure else fault.cause)
    return " | ".join(f"{heading}: {_in_brief(each)}" for heading, each in by_check.items())


def _in_brief(sentences: list[str]) -> str:
    """A fault that many flows share is told once."""
    alike = defaultdict(list)
    for sentence in sentences:
        alike[re.sub(r"^flow \d+ ", "flow ", sentence)].append(sentence)
    told = []
    for first, *others in alike.values():
        numbers = ", ".join(other.split()[1] for other in others)
        told.append(f"{first} (likewise flow {numbers})" if others else first)
    return "; ".join(told)
