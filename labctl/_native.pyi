from collections.abc import Sequence
from os import PathLike
from typing import Any

class OtherFormat(ValueError): ...  # noqa: N818

def read(
    paths: Sequence[str | PathLike[str]],
    buckets: int | None,
    range_s: tuple[float, float] | None = None,
    flows: list[int] | None = None,
    schedule: tuple[int, int, dict[int, int]] | None = None,
) -> tuple[dict[str, Any], dict[str, bytearray], dict[str, bytearray]]: ...
def thinned(flow: int, series: dict[str, bytes], buckets: int) -> dict[str, bytearray]: ...
def start_ns(path: str | PathLike[str]) -> int | None: ...
def decompress(path: str | PathLike[str], target: str | PathLike[str]) -> int: ...
def file_states(folder: str | PathLike[str], ignored: list[str]) -> bytes: ...
