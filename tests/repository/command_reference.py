"""Writes the manual's list of commands and flags from the program's own help. `make reference` runs it."""

import re
from collections import Counter
from typing import NamedTuple

import typer
from support import REPOSITORY

from bcn_mm.cli.main import app

PAGE = REPOSITORY / "docs/reference/commands.md"
MARK = "<!-- `make reference` writes what follows. -->"
_SHARED_BY = 4
_KINDS = {"<path>": "PATH", "<str>": "TEXT", "<list[str]>": "TEXT", "<int>": "N", "<int range>": "N", "<float>": "X"}
_REMARKS = re.compile(r"(?P<meaning>.*?) *(?:\[(?:required|x>=\d+|default: (?P<default>.*?)(?:; x>=\d+)?)\])?")


class Argument(NamedTuple):
    words: str
    meaning: str
    default: str
    required: bool

    @property
    def is_flag(self):
        return self.words.startswith("-")


def page():
    top = dict(typer.main.get_command(app).commands)
    stages = {f"stage {name}": command for name, command in top.pop("stage").commands.items() if not command.hidden}
    counts = Counter(one for command in (top | stages).values() for one in _arguments(command) if one.is_flag)
    shared = [one for one, count in counts.items() if count >= _SHARED_BY]
    panels = {"Shared flags": [_table(shared)]}
    for name, command in (top | stages).items():
        panel = "Single stages" if name in stages else command.rich_help_panel
        panels.setdefault(panel, []).extend(_paragraphs(name, command, shared))
    parts = [text for panel, paragraphs in panels.items() for text in (f"## {panel}", *paragraphs)]
    return "\n\n".join([PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK, *parts]) + "\n"


def _paragraphs(name, command, shared):
    arguments = list(_arguments(command))
    usage = [one.words if one.required else f"[{one.words}]" for one in arguments if one.required or not one.is_flag]
    yield from (f"### {name}", f"    {' '.join(['bcn-mm', name, *usage])}", _plain(command.help))
    if own := [one for one in arguments if one not in shared]:
        yield _table(own)
    if flags := [f"`{one.words.split()[0]}`" for one in arguments if one in shared]:
        yield f"[Shared flags](#shared-flags): {', '.join(flags)}."


def _arguments(command):
    for option in command.params:
        if option.hidden or "--json" in option.opts:
            continue
        words, text = option.get_help_record(typer.Context(command))
        if option.param_type_name == "argument":
            words = words.split()[0].upper().strip("[]")
        words = re.sub("<.*>", lambda kind: _KINDS.get(kind[0], kind[0][1:-1]), words)
        meaning, default = _REMARKS.fullmatch(text).group("meaning", "default")
        yield Argument(words, meaning, re.sub(r"^\((.*)\)$", r"\1", default or ""), option.required)


def _table(arguments):
    rows = [(f"`{one.words}`", _plain(one.meaning), _plain(one.default)) for one in arguments]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join(["| Argument | Meaning | Default |", "|---|---|---|", *lines])


def _plain(text):
    return text.replace("<", r"\<")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
