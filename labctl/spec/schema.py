"""The experiment file's JSON Schema, for editors."""

from typing import Any

from labctl.spec.settings import Heading, Settings

_REFERENCE = {"type": "string", "pattern": r"^\$"}
_SHORT_FORMS = {
    "algorithm": "string",
    "ip": "integer",
    "pause": "boolean",
    "ping": "boolean",
    "rings": ["string", "integer"],
    "rate": "string",
    "queue": "string",
    "loss": ["string", "number"],
    "reorder": ["string", "number"],
    "policer": "string",
    "expect": "string",
    "via": "string",
    "columns": "string",
    "path": "string",
    "repeat": "integer",
    "rows": "string",
    "tuning": "string",
    "waive": "string",
}
_EXCLUDE = {
    "description": "Cells to leave out, such as `[{rtt: 0ms, streams: 8}]`.",
    "type": ["array", "object"],
}
_INCLUDE = {
    "description": "Cells to add, such as `[{algorithm: reno, streams: 16}]`.",
    "type": ["array", "object"],
}
_ONLY = {
    "description": "The only cells to run, such as `[{algorithm: bbr, streams: 4}]`.",
    "type": ["array", "object"],
}
_UNORDERED = {
    "description": "Axes that have the same values. Each pair of values runs in one order only.",
    "type": "array",
}
_MATRIX = {
    "description": (
        "The settings to vary, one axis a line. An axis is a list, a range `{from, to, step}`, or "
        "labels with their values. Without a matrix, the experiment has one cell."
    ),
    "type": "object",
}


def experiment_schema() -> dict[str, Any]:
    settings, heading = Settings.model_json_schema(), Heading.model_json_schema()
    for model in (settings, *settings["$defs"].values(), *heading["$defs"].values()):
        model["properties"] = {
            key: _as_written(key, field) for key, field in model["properties"].items()
        }
    return settings | {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "labctl experiment",
        "required": [key for key in settings["required"] if key != "path"],
        "oneOf": [{"required": ["path"]}, {"required": ["paths"]}],
        "$defs": settings["$defs"] | heading["$defs"],
        "properties": heading["properties"]
        | {"matrix": _MATRIX, "exclude": _EXCLUDE, "include": _INCLUDE}
        | {"unordered": _UNORDERED, "only": _ONLY}
        | settings["properties"],
    }


def _as_written(key: str, field: dict[str, Any]) -> dict[str, Any]:
    """Widen a field by what a file may hold in its place: `$axis`, or a short form."""
    for inner in ("items", "additionalProperties"):
        if inner in field:
            field[inner] = {"anyOf": [field[inner], _REFERENCE]}
    if key == "paths":
        (path,) = field.pop("patternProperties", {"": field.get("additionalProperties")}).values()
        field["additionalProperties"] = {"anyOf": [path, {"type": "string"}]}
    forms = [field, _REFERENCE, *([{"type": _SHORT_FORMS[key]}] if key in _SHORT_FORMS else [])]
    return {"description": field.pop("description", ""), "anyOf": forms}
