"""How the value of a key is written, and its default, from the key's declaration."""

from collections.abc import Sequence
from ipaddress import IPv4Interface, IPv6Interface
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from layout import code, either
from pydantic import BaseModel, IPvAnyAddress, IPvAnyNetwork, SecretStr
from pydantic.fields import FieldInfo

from labctl.spec.fields import Form, TimeRange

_PLAIN: dict[Any, str] = {
    bool: "`true` or `false`",
    float: "number",
    int: "whole number",
    str: "text",
    SecretStr: "text",
    IPv4Interface: "address/prefix",
    IPv6Interface: "address/prefix",
    IPvAnyAddress: "address",
    IPvAnyNetwork: "address/prefix",
}


def form_of(annotation: Any, marks: Sequence[Any] = ()) -> str:
    """`marks` are those of the Annotated around it. A later one outranks an earlier one."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return form_of(arguments[0], [*arguments[1:], *marks])
    choices = [each for each in arguments if each is not NoneType]
    if origin in (Union, UnionType) and len(choices) == 1:  # an optional key
        return form_of(choices[0], marks)
    stated = [mark for mark in marks if isinstance(mark, Form)]
    if stated and stated[-1].has_range:
        return stated[-1].text
    return (stated[-1].text if stated else _form_of_type(annotation)) + _range(marks)


def default_of(field: FieldInfo) -> str:
    """Empty where the description has to say it, or where leaving the key out does nothing."""
    if field.is_required():
        return "required"
    if isinstance(field.default, bool):
        return code(str(field.default).lower())
    if isinstance(field.default, float):  # only times have such defaults
        return code(f"{field.default:g}s")
    return code(field.default) if field.default and isinstance(field.default, int | str) else ""


def _form_of_type(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return either([code(each) for each in arguments])
    if origin in (Union, UnionType):
        forms = [form_of(each) for each in arguments if each is not NoneType]
        return either([word for form in forms for word in form.split(" or ")])
    if origin is list:
        return "list"
    if origin is dict and get_origin(arguments[0]) is Literal:
        return f"mapping of {form_of(arguments[0])}"
    if origin is dict or issubclass(annotation, BaseModel):
        return "mapping"
    return _PLAIN[annotation]


def _range(marks: Sequence[Any]) -> str:
    marks = [inner for mark in marks for inner in getattr(mark, "metadata", [mark])]
    if times := [m.func for m in marks if isinstance(getattr(m, "func", None), TimeRange)]:
        return f", {times[-1].low} to {times[-1].high}"
    least, most, longest = (
        next((getattr(mark, bound) for mark in marks if hasattr(mark, bound)), None)
        for bound in ("ge", "le", "max_length")
    )
    if least is not None:
        return f", from {least}" if most is None or most > 2**32 else f", {least} to {most}"
    return f", of length {longest} at most" if longest else ""
