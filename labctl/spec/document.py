"""YAML as plain data in which every value remembers where it was written.

Scalars stay text until a key says what they are, so `title: 1.10` and `010` lose nothing.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

from ruamel.yaml import YAML, nodes
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent

from labctl.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000
_NO_BREAK_SPACE = "\u00a0"
_RETYPE_SPACES = "the file has no-break spaces, as pasted text often does; type them as plain ones"


@dataclass(frozen=True)
class Origin:
    source: str
    line: int | None = None
    key: str = ""

    def below(self, key: str | int, line: int | None = None) -> "Origin":
        dotted = f"{self.key}.{key}" if self.key else str(key)
        return Origin(self.source, self.line and (line or self.line), dotted)

    def describe(self, problem: str) -> str:
        place = f"{self.source}:{self.line}" if self.line else self.source
        return ": ".join(part for part in (place, self.key, problem) if part)

    def error(self, problem: str) -> InputError:
        return InputError(self.describe(problem))


class Text(str):
    origin: Origin

    @classmethod
    def at(cls, origin: Origin, value: str) -> "Text":
        text = cls(value)
        text.origin = origin
        return text


class Items(list["Node"]):
    def __init__(self, origin: Origin, values: Any = ()) -> None:
        super().__init__(values)
        self.origin = origin


class Table(dict[str, "Node"]):
    def __init__(self, origin: Origin, values: Any = ()) -> None:
        super().__init__(values)
        self.origin = origin


Node: TypeAlias = Text | Items | Table


def read_at_most(path: Path, most_bytes: int, too_large: str) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > most_bytes:
        raise InputError(too_large)
    return content


def read_table(path: Path) -> Table:
    """Read a file that holds `key: value` lines."""
    origin = Origin(str(path), 1)
    too_large = f"{path}: larger than the limit of {MAX_BYTES // 1024} KiB"
    content = read_at_most(path, MAX_BYTES, too_large)
    node = parse(content, origin)
    if not isinstance(node, Table):
        raise origin.error("expected lines of the form 'key: value'")
    return node


def parse(content: bytes | str, origin: Origin) -> Node:
    try:
        _refuse_deep_nesting(content, origin)
        root = YAML(typ="safe", pure=True).compose(content)
    except MarkedYAMLError as error:
        raise _syntax_error(error, origin, content) from None
    except (YAMLError, AssertionError) as error:  # ruamel asserts on an unknown %YAML version
        problem = str(error).splitlines()[0]
        raise InputError(f"{origin.source}: {problem}; save it as plain UTF-8 text") from None
    return Text.at(origin, "") if root is None else _Converter().convert(root, origin, 0)


def refuse_repeated_keys(path: Path) -> None:
    """For YAML that another program reads, and whose other faults that program reports."""
    try:
        waiting = [YAML(typ="safe", pure=True).compose(path.read_bytes())]
    except YAMLError:
        return
    seen = set()  # an alias leads to a node again
    while waiting:
        node = waiting.pop()
        if not isinstance(node, nodes.MappingNode) or id(node) in seen:
            continue
        seen.add(id(node))
        lines: dict[str, int] = {}
        for key_node, value_node in node.value:
            key, line = str(key_node.value), key_node.start_mark.line + 1
            if key in lines and key != "<<":
                at = Origin(str(path), line, key)
                raise at.error(f"repeated key (first on line {lines[key]}); keep one")
            lines[key] = line
            waiting.append(value_node)


def plain(node: Node) -> Any:
    """The same data in built-in types."""
    if isinstance(node, Table):
        return {key: plain(value) for key, value in node.items()}
    if isinstance(node, Items):
        return [plain(value) for value in node]
    return str(node)


def _refuse_deep_nesting(content: bytes | str, origin: Origin) -> None:
    depth = 0
    for event in YAML(typ="safe", pure=True).parse(content):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise origin.error(f"nested deeper than the limit of {MAX_DEPTH} levels")


def _syntax_error(error: MarkedYAMLError, origin: Origin, content: bytes | str) -> InputError:
    mark = error.problem_mark or error.context_mark
    problem = ", ".join(part for part in (error.context, error.problem) if part)
    if error.context_mark and error.context_mark.line != mark.line and origin.line:
        problem += f" (it began on line {error.context_mark.line + 1})"
    cure = "check indentation and brackets, and put text with ':' or '#' in quotes"
    if "\\t" in problem:
        cure = "indent with spaces, not tabs"
    elif isinstance(content, bytes) and _NO_BREAK_SPACE.encode() in content:
        cure = _RETYPE_SPACES
    at = Origin(origin.source, origin.line and mark.line + 1, origin.key)
    return at.error(f"not valid YAML: {problem}; {cure}")


def _refuse_split_numbers(node: nodes.CollectionNode, origin: Origin) -> None:
    """To YAML, [811,6, 838,2] is four numbers and {a: 1,5} has a key 5. But [1,2,4] is a list."""
    if isinstance(node, nodes.MappingNode):
        pairs = [(a[1], b[0]) for a, b in pairwise(node.value) if b[1].value == ""]
        is_spaced = True
    else:
        pairs = list(pairwise(node.value))
        is_spaced = any(_gap(*pair) > 1 for pair in pairs)
    for left, right in pairs:
        if _gap(left, right) != 1 or not all(map(_is_bare, (left, right))):
            continue
        text = f"{left.value},{right.value}"
        if re.match(r"[-+]?[0-9]*\.?[0-9]+," + ("[0-9]" if is_spaced else "0[0-9]"), text):
            at = Origin(origin.source, origin.line and left.start_mark.line + 1, origin.key)
            raise at.error(
                f"{text[:60]!r} may be one number or two; write one with a decimal point and no "
                "commas, or put a space after the comma"
            )


def _gap(left: nodes.Node, right: nodes.Node) -> int:
    """The characters between two values on one line."""
    end, start = left.end_mark, right.start_mark
    return int(start.column - end.column) if start.line == end.line else 0


def _is_bare(node: nodes.Node) -> bool:
    return isinstance(node, nodes.ScalarNode) and not node.style


class _Converter:
    """Counts as it goes, because aliases can make a small file large or endless."""

    def __init__(self) -> None:
        self._values = 0

    def convert(self, node: nodes.Node, origin: Origin, depth: int) -> Node:
        self._values += 1
        if self._values > MAX_VALUES or depth > MAX_DEPTH:
            raise origin.error(f"past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        if not str(node.tag).startswith("tag:yaml.org,2002:") or "python/" in str(node.tag):
            raise origin.error(f"the tag {node.tag} means nothing here; put the value in quotes")
        if isinstance(node, nodes.CollectionNode) and node.flow_style:
            _refuse_split_numbers(node, origin)
        if isinstance(node, nodes.MappingNode):
            return self._table(node, origin, depth + 1)
        if isinstance(node, nodes.SequenceNode):
            return Items(
                origin,
                (
                    self.convert(item, origin.below(index, item.start_mark.line + 1), depth + 1)
                    for index, item in enumerate(node.value)
                ),
            )
        return Text.at(origin, "" if str(node.tag).endswith(":null") else node.value)

    def _table(self, node: nodes.MappingNode, origin: Origin, depth: int) -> Table:
        table, inherited = Table(origin), Table(origin)
        for key_node, value_node in node.value:
            key = key_node.value if isinstance(key_node, nodes.ScalarNode) else "?"
            at = origin.below(key, key_node.start_mark.line + 1)
            if not isinstance(key_node, nodes.ScalarNode):
                raise at.error("a key must be a plain word; put text with braces in quotes")
            if key.startswith(_NO_BREAK_SPACE) or f":{_NO_BREAK_SPACE}" in key:
                raise at.error(_RETYPE_SPACES)
            if key in table:
                first = table[key].origin.line
                where = f" (first on line {first})" if first else ""
                raise at.error(f"repeated key{where}; keep one")
            value = self.convert(value_node, at, depth)
            if key != "<<":
                table[key] = value
                continue
            for parent in reversed(value) if isinstance(value, Items) else [value]:
                if not isinstance(parent, Table):
                    raise at.error("only a mapping can be merged, as in '<<: *name'")
                inherited.update(parent)
        return Table(origin, inherited | table)
