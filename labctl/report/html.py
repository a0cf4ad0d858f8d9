"""The templates, in which all text is escaped."""

from jinja2 import Environment, PackageLoader

from labctl.display.text import printable

_TEMPLATES = Environment(
    loader=PackageLoader("labctl.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def render(template: str, **values: object) -> str:
    return printable(_TEMPLATES.get_template(template).render(values)).strip() + "\n"
