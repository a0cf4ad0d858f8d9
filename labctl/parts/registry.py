"""Find parts by kind and name. labctl's own and a plug-in's are both a module's list PARTS."""

import importlib
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property, lru_cache
from types import ModuleType
from typing import Any, TypeVar, cast

from labctl.errors import InputError, LabctlError
from labctl.parts import plugins, program_files
from labctl.parts.part import Part
from labctl.parts.plugins import PlugIn
from labctl.parts.program_files import ProgramFile

# By kind, so that planning a run need not import what measures one.
_OWN_MODULES = {
    "tool": ("traffic.iperf2", "traffic.iperf3", "traffic.builtin"),
    "emulator": ("emulators.netem", "emulators.command", "emulators.manual", "emulators.lab"),
    "queue": ("emulators.queues",),
    "check": ("measure.checks",),
    "metric": ("measure.metrics",),
}
_PROGRAM_TOOLS = "traffic.programs.tool"
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_gathering = threading.RLock()

P = TypeVar("P", bound=Part)


class Registry:
    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self.sources = dict(sources)
        """Of the lab folder's plug-ins, and of all programs' files, by path."""
        self.plugins = [*plugins.installed(), *plugins.from_sources(sources)]
        self.programs = list(program_files.from_sources(sources))
        self._origins = {
            part: each for each in self.plugins for part in _parts_of(each.module, each.name)
        }
        self._by_kind: dict[str, dict[str, Any]] = {}

    @property
    def digests(self) -> dict[str, str]:
        return {each.name: each.digest for each in self.plugins} | {
            each.name: each.digest for each in self.programs
        }

    def all(self, kind: Callable[..., P]) -> dict[str, P]:
        """By name, with labctl's own first."""
        name = cast(Part, kind).kind
        with _gathering:  # or two threads might each make a program's tool
            if name not in self._by_kind:
                self._by_kind[name] = self._gather(name)
        return self._by_kind[name]

    def origin(self, part: Part) -> PlugIn | ProgramFile | None:
        """None for one that is in labctl's own code."""
        return self._origins.get(part) or self._of_programs(part.kind).get(part)

    def _of_programs(self, kind: str) -> dict[Part, ProgramFile]:
        return self._program_tools if kind == "tool" else {}

    @cached_property
    def _program_tools(self) -> dict[Part, ProgramFile]:
        make = importlib.import_module(f"labctl.{_PROGRAM_TOOLS}").ProgramTool
        for file in self.programs:
            if not _NAME.fullmatch(file.tool_name):
                raise InputError(
                    f"{file.name}: give it a short name of letters, digits, '_' and '-', "
                    "which begins with a letter"
                )
        return {make(file): file for file in self.programs}

    def _gather(self, kind: str) -> dict[str, Part]:
        own = (importlib.import_module(f"labctl.{name}") for name in _OWN_MODULES[kind])
        found = {part.name: part for each in own for part in _parts_of(each, each.__name__)}
        added: dict[Part, PlugIn | ProgramFile] = {**self._of_programs(kind)}
        added.update(self._origins)
        for part, origin in added.items():
            if part.kind != kind:
                continue
            namesakes = (each for each in found.values() if part.name in (each.name, *each.aliases))
            if not all(each.gives_way for each in namesakes):
                raise InputError(
                    f"{origin.name}: a {kind} called '{part.name}' exists already; rename this one"
                )
            found[part.name] = part
        return found


_chosen: ContextVar[Registry | None] = ContextVar("registry", default=None)


def current() -> Registry:
    return _chosen.get() or _of_lab_folder()


def all_of(kind: Callable[..., P]) -> dict[str, P]:
    return current().all(kind)


def look_again() -> None:
    """Have the next use read the lab folder anew, since its files may have been edited."""
    _of_lab_folder.cache_clear()


@contextmanager
def using(sources: Mapping[str, bytes]) -> Iterator[Registry]:
    """In this thread, these files stand for the lab folder's."""
    registry = _of_sources(tuple(sources.items()))
    token = _chosen.set(registry)
    try:
        yield registry
    finally:
        _chosen.reset(token)


@contextmanager
def blaming() -> Iterator[None]:
    """An error in a plug-in's code becomes a message that names its line."""
    try:
        yield
    except LabctlError:
        raise
    except Exception as error:
        for plugin in current().plugins:
            if plugin.took_part_in(error):
                raise LabctlError(f"{plugin.describe(error)}; mend that plug-in") from error
        raise


@cache
def _of_lab_folder() -> Registry:
    sources = plugins.sources_in_lab_folder() | program_files.sources_at_hand()
    return _of_sources(tuple(sources.items()))


@lru_cache(maxsize=4)
def _of_sources(sources: tuple[tuple[str, bytes], ...]) -> Registry:
    return Registry(dict(sources))


def _parts_of(module: ModuleType, name: str) -> list[Part]:
    parts = getattr(module, "PARTS", None)
    if not isinstance(parts, list | tuple) or not all(isinstance(each, Part) for each in parts):
        raise InputError(
            f"{name}: list what it adds, as objects and not classes: "
            "PARTS = [MyTool(), Check('mine', faults)]"
        )
    for part in parts:
        if not _NAME.fullmatch(str(getattr(part, "name", ""))):
            raise InputError(
                f"{name}: give its {part.kind} a short name of small letters, digits, '_' and '-'"
            )
        if mistake := part.mistake():
            raise InputError(f"{name}: the {part.kind} {part.name} is declared wrongly; {mistake}")
    return list(parts)
