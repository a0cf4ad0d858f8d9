"""Holds a shell block against bash's syntax and labctl's real options, without running it."""

import re
import shlex
import subprocess

import click

from labctl.cli.main import main

_OPERATORS = "();<>|&\n"
_BEFORE_A_COMMAND = re.compile(r"\w+=.*|sudo|time|env|exec|nohup|if|then|do|!|python3?|-m")


def check_shell(text):
    syntax = subprocess.run(["bash", "-n"], input=text, capture_output=True, text=True)
    assert syntax.returncode == 0, syntax.stderr
    for words in _simple_commands(text):
        while words and _BEFORE_A_COMMAND.fullmatch(words[0].removeprefix(".venv/bin/")):
            words = words[1:]
        if words and words[0].rpartition("/")[2] == "labctl":
            _parse(words[1:])


def _simple_commands(text):
    without_documents = re.sub(r"(?ms)<<-? *['\"]?(\w+)['\"]?([^\n]*\n).*?^\1$", r"\2", text)
    # shlex ends a comment by swallowing its newline, which also ends a command.
    lines = without_documents.replace("\\\n", " ").replace("\n", "\n\n")
    lexer = shlex.shlex(lines, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split = " \t", True
    words = []
    for word in [*lexer, "\n"]:
        if word and not word.strip(_OPERATORS):
            is_redirected = word.startswith(">") and words[-1:] == ["2"]
            yield words[:-1] if is_redirected else words
            words = []
        else:
            words.append(word)


def _parse(words):
    if words in ([], ["-h"], ["--help"], ["--version"]):
        return
    name, *arguments = words
    assert name in main.commands, f"labctl has no command {name!r}"
    if {"-h", "--help"} & {*arguments}:
        return
    try:
        main.commands[name].make_context(name, arguments)
    except click.MissingParameter:
        raise
    except click.BadParameter as error:
        # The reader's files are not here, and neither are the values of the shell's variables.
        if not isinstance(error.param.type, click.Path) and "$" not in error.message:
            raise
