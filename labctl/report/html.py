"""The templates, in which all text is escaped."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace

from jinja2 import Environment, PackageLoader

from labctl.display.fitting import Part, parts_of
from labctl.display.sheet import Sheet
from labctl.display.text import printable

# In the ems of fitting.py. They go with the sizes in page.css, and leave room for wide fonts.
_PAGE_WIDTH, _PAGE_GAP = 55, 1.1
_PHONE_WIDTH, _PHONE_GAP = 27, 0.4


def render(template: str, **values: object) -> str:
    return printable(_TEMPLATES.get_template(template).render(values)).strip() + "\n"


def image_source(files: Mapping[str, bytes]) -> str:
    kind, image = ("png", files["png"]) if "png" in files else ("svg+xml", files["svg"])
    return f"data:image/{kind};base64,{b64encode(image).decode()}"


def _parts(sheet: Sheet, most_rows: int) -> list[Part]:
    return parts_of(replace(sheet, rows=sheet.rows[:most_rows]), _PAGE_WIDTH, _PAGE_GAP)


def _fits_a_phone(part: Part) -> bool:
    is_prose = any(column.wraps for column in part.columns)
    return not is_prose and sum(c.least_width + _PHONE_GAP for c in part.columns) <= _PHONE_WIDTH


_TEMPLATES = Environment(
    loader=PackageLoader("labctl.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.globals.update(parts_of=_parts, fits_a_phone=_fits_a_phone)
