"""commands.md, from the declarations that click makes `--help` of."""

import inspect
from collections.abc import Iterator

import click
from layout import code, described, paragraph, table

from labctl.cli.main import main

_INTRODUCTION = """This page lists every command of labctl with its options. `labctl COMMAND --help`
    prints the same text, and `labctl --version` prints the version."""


def parts() -> Iterator[str]:
    commands = dict(sorted(main.commands.items()))
    rows = [(f"[`{name}`](#{name})", c.get_short_help_str(200)) for name, c in commands.items()]
    yield from ("# Commands", paragraph(_INTRODUCTION), *_help(main))
    yield table(("Command", "What it does"), rows)
    for name, command in commands.items():
        context = click.Context(command, info_name=name)
        yield f"## {name}"
        yield _fenced(" ".join(["labctl", name, *command.collect_usage_pieces(context)]))
        yield from _help(command)
        options = [each for each in command.params if isinstance(each, click.Option)]
        if rows := [_option(each, context) for each in options if not each.hidden]:
            yield table(("Option", "Meaning"), rows)


def _help(command: click.Command) -> Iterator[str]:
    text = inspect.cleandoc(described(command.help, f"the command {command.name}"))
    for part in text.split("\n\n"):
        # click's mark for lines that must stay as they are.
        yield _fenced(part.removeprefix("\b\n")) if part.startswith("\b") else paragraph(part)


def _option(option: click.Option, context: click.Context) -> tuple[str, str]:
    described(option.help, f"{option.opts[0]} of {context.info_name}")
    names = ", ".join([*option.opts, *option.secondary_opts])
    usage = names if option.is_flag else f"{names} {option.make_metavar(context)}"
    return code(usage), " ".join(
        filter(None, [option.help, "Required." if option.required else ""])
    )


def _fenced(text: str) -> str:
    return f"```text\n{text}\n```"
