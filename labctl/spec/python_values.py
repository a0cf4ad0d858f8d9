"""Python's values in the place of a file's, so that they meet the same rules and limits."""

import json
import os
from collections.abc import Collection, Mapping

from labctl.spec.document import MAX_BYTES, MAX_VALUES, Origin, Table, parse


def table_of(mapping: Mapping[str, object], origin: Origin) -> Table:
    table = parse(as_yaml(mapping, origin), origin)
    assert isinstance(table, Table)
    return table


def as_yaml(value: object, origin: Origin) -> str:
    """Text stays text, whatever it holds."""
    try:
        text = json.dumps(value, default=_plain, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise origin.error(f"{error}; give text, numbers, lists and mappings only") from None
    if len(text) > MAX_BYTES:
        raise origin.error(f"larger than the limit of {MAX_BYTES // 1024} KiB")
    return text


def _plain(value: object) -> object:
    """For what json does not know: a path, a range, NumPy's numbers and arrays."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if not isinstance(value, Collection) or isinstance(value, bytes | set | frozenset):
        raise TypeError(f"labctl cannot read a {type(value).__name__}")
    if len(value) > MAX_VALUES:
        raise ValueError(f"more than the limit of {MAX_VALUES:,} values")
    return list(value)
