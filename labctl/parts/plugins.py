"""Other people's modules: those in the lab folder, and those that an entry point names."""

import hashlib
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType

from labctl import locations
from labctl.errors import InputError

FOLDER = "labctl_plugins"
ENTRY_POINTS = "labctl.plugins"


@dataclass(frozen=True)
class PlugIn:
    name: str
    """Its file's path from the lab folder, or its module's name."""
    digest: str
    module: ModuleType

    def describe(self, error: BaseException) -> str:
        return describe(error, self.name, self.module.__file__)

    def took_part_in(self, error: BaseException) -> bool:
        return bool(_lines(error, self.module.__file__))


def sources_in_lab_folder() -> dict[str, bytes]:
    """By path. An editor's hidden files are left out."""
    files = (path for path in sorted(Path(FOLDER).glob("*.py")) if not path.name.startswith("."))
    try:
        return {str(path): path.read_bytes() for path in files}
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None


def from_sources(sources: Mapping[str, bytes]) -> Iterator[PlugIn]:
    for name, source in sources.items():
        if Path(name).parts[0] == locations.PROGRAMS:
            continue
        digest = _digest(source)
        module = ModuleType(f"{FOLDER}_{digest}")
        module.__file__ = str(Path(name).absolute())
        sys.modules[module.__name__] = module  # dataclasses look for it there
        with _loading(name, module.__file__):
            exec(compile(source, module.__file__, "exec"), vars(module))
        yield PlugIn(name, digest, module)


@cache
def installed() -> list[PlugIn]:
    found = []
    for name in sorted({each.module for each in metadata.entry_points(group=ENTRY_POINTS)}):
        with _loading(name, None):
            module = metadata.EntryPoint(name, name, ENTRY_POINTS).load()
            found.append(PlugIn(name, _digest(Path(module.__file__).read_bytes()), module))
    return found


def describe(error: BaseException, name: str, file: str | None) -> str:
    """With the plug-in's own line, and without a traceback."""
    place = ":".join([name, *map(str, _lines(error, file)[-1:])])
    return f"{place}: {type(error).__name__}: {error}"


def _lines(error: BaseException, file: str | None) -> list[int | None]:
    frames = traceback.extract_tb(error.__traceback__)
    return [frame.lineno for frame in frames if frame.filename == file]


@contextmanager
def _loading(name: str, file: str | None) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:  # noqa: BLE001 - it is other people's code
        raise InputError(
            f"{describe(error, name, file)}; mend that plug-in, or remove it"
        ) from None


def _digest(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:16]
