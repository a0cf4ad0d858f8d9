"""A value that names a part: one of labctl's own, or a plug-in's."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from labctl.parts import registry
from labctl.parts.part import Part
from labctl.spec.validation import suggest


@dataclass(frozen=True)
class NameOf:
    """As in Annotated[str, NameOf(Tool)]. The registry is asked each time, as it may change."""

    kind: Callable[..., Part]

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.no_info_after_validator_function(self._exact, handler(source))

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        parts = registry.all_of(self.kind).values()
        return {"type": "string", "enum": [n for p in parts for n in (p.name, *p.aliases)]}

    def _exact(self, written: str) -> str:
        parts = registry.all_of(self.kind)
        if written in parts:
            return str(written)
        for part in parts.values():
            if _plain(written) in map(_plain, (part.name, *part.aliases)):
                return part.name
        kind = next(iter(parts.values())).kind
        raise ValueError(f"there is no {kind} {written[:60]!r}; {suggest(written, parts)}")


def _plain(name: str) -> str:
    """Equal for fq_codel, FQ-CoDel and fqcodel."""
    return re.sub("[-_ ]", "", name.lower())
