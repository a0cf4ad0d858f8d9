"""What plug-ins make of a trial. It is stored with the trial, which so opens without them."""

import json
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from labctl.errors import TrialError
from labctl.parts import registry
from labctl.parts.part import Part
from labctl.parts.plugins import PlugIn
from labctl.parts.program_files import ProgramFile
from labctl.store.durable import write_file
from labctl.store.trial_folder import PLUGINS_FILE, AddedPart, TrialFolder

_SINCE_EDITED_FILE = "plugins-edited.json"

_Outcome = dict[str, Any]
"""Its "value" or its "error", and whether the plug-in that gave it had been "edited"."""
S = TypeVar("S")
P = TypeVar("P", bound=Part)
T = TypeVar("T")


class Contributions:
    def __init__(self, folder: TrialFolder, added: list[AddedPart]) -> None:
        self._as_run = folder.path / PLUGINS_FILE
        self._since_edited = folder.path / _SINCE_EDITED_FILE
        self.added = {(each.kind, each.name): each for each in added}
        self._made: dict[str, _Outcome] = {}
        self.notes: dict[str, None] = {}
        """Each once, in order."""

    def of(
        self,
        kind: Callable[..., P],
        name: str,
        work: Callable[[P, S], T],
        subject: S,
        shape: Any,
        key: str = "",
    ) -> T:
        """What `work` gives with this part; or, if that is not at hand, what it last gave.

        `shape` is the type of that. Raises TrialError if a plug-in's part breaks, or broke.
        """
        parts, kind_name = registry.current(), cast(Part, kind).kind
        part, used = parts.all(kind).get(name), self.added.get((kind_name, name))
        plugin, key = parts.origin(part) if part else None, f"{kind_name} {name} {key}".strip()
        if part and not plugin and not used:
            return work(part, subject)
        if part and plugin:
            # A copy, so that whatever it changes stays out of other parts' figures.
            made = _attempt(plugin, part, TypeAdapter(shape), lambda p: work(p, deepcopy(subject)))
            if used:
                made = self._made[key] = made | {"edited": used.digest != plugin.digest}
        else:
            stored = _read(self._as_run) | _read(self._since_edited)
            made = stored.get(key) or {"error": f"the {kind_name} {name} is not installed"}
        if made.get("edited"):
            self.notes[f"the {kind_name} {name} has been edited since this trial ran"] = None
        if "error" in made:
            raise TrialError(made["error"])
        value: T = TypeAdapter(shape).validate_python(made["value"])
        return value

    @property
    def may_have_changed(self) -> bool:
        """Whether the plug-ins at hand may give something else than what is stored."""
        digests = registry.current().digests.values()
        edited = any(each.digest not in digests for each in self.added.values())
        return edited or self._since_edited.exists()

    def keep(self) -> None:
        write_file(self._as_run, json.dumps(self._made).encode())

    def keep_changes(self) -> None:
        """Beside what they gave in the run, which is sealed."""
        as_run, earlier = _read(self._as_run), _read(self._since_edited)
        changes = {key: o for key, o in (earlier | self._made).items() if o != as_run.get(key)}
        if changes != earlier:
            write_file(self._since_edited, json.dumps(changes).encode())


def _read(file: Path) -> dict[str, _Outcome]:
    return json.loads(file.read_bytes()) if file.exists() else {}


def _attempt(
    plugin: PlugIn | ProgramFile, part: P, shape: TypeAdapter[T], work: Callable[[P], T]
) -> _Outcome:
    try:
        return {"value": shape.dump_python(shape.validate_python(work(part)), mode="json")}
    except TrialError as error:
        return {"error": str(error)}
    except (Exception, SystemExit) as error:
        if isinstance(plugin, ProgramFile):
            raise  # its raw files are read by labctl's own code
        if isinstance(error, ValidationError):
            problem = f"its {part.kind} gave {error.errors()[0]['input']!r:.60}"
            return {"error": f"{plugin.name}: {problem}, which is not what a {part.kind} gives"}
        if isinstance(error, OSError) and not plugin.took_part_in(error):
            raise  # a raw file is missing, which labctl words better
        return {"error": plugin.describe(error)}
