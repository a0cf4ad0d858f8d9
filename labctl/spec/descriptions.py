"""The docstrings of a model's fields, as their descriptions in its JSON Schema.

Pydantic can do this too, but then reads every model's source whenever labctl starts.
"""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic import BaseModel


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    texts = field_descriptions(model)
    for name, field in model.model_fields.items():
        if name in texts and (key := field.alias or name) in schema["properties"]:
            schema["properties"][key].setdefault("description", texts[name])


def field_descriptions(model: type[BaseModel]) -> dict[str, str]:
    """By each field's name in Python. docs/reference/keys.md is made of these too."""
    ancestors = [each for each in reversed(model.__mro__) if getattr(each, "model_fields", None)]
    return dict(pair for ancestor in ancestors for pair in _docstrings(ancestor))


def _docstrings(model: type) -> Iterator[tuple[str, str]]:
    (definition,) = ast.parse(inspect.getsource(model)).body
    for statements in pairwise(ast.iter_child_nodes(definition)):
        match statements:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                yield name, " ".join(text.split())
