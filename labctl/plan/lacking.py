"""What it means for a run that a host lacks the hardware for some of its tuning."""

from collections.abc import Collection, Iterable

from labctl.spec.tuning import Tuning


def compared_in_vain(tunings: Iterable[Tuning], lacking: Collection[str]) -> set[str]:
    """Those of the `lacking` keys that are all that tells two of the tunings apart.

    A key may name a part of a setting, as coalescing.tx-usecs does.
    """
    first_alike: dict[frozenset[tuple[str, object]], dict[str, object]] = {}
    found: set[str] = set()
    for values in map(_flat, tunings):
        lost = {key: values.pop(key) for key in list(values) if _within(key, lacking)}
        first = first_alike.setdefault(frozenset(values.items()), lost)
        for key, _ in first.items() ^ lost.items():
            found |= _within(key, lacking)
    return found


def _within(key: str, lacking: Collection[str]) -> set[str]:
    return {key, key.partition(".")[0]}.intersection(lacking)


def _flat(tuning: Tuning) -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in tuning.model_dump(exclude={"description"}, exclude_defaults=True).items():
        if isinstance(value, dict):
            flat |= {f"{key}.{part}": each for part, each in value.items()}
        else:
            flat[key] = value
    return flat
