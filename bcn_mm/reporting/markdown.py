"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

# An underscore inside a word, as in BCN_Q, is no markup.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def escape(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def paragraph(text: str) -> str:
    """As `escape`, for text that starts a line: there it could also be a heading, a list or a rule."""
    numbered = re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escape(text))
    return re.sub(r"^(?=#|[-+=]( |$|[-=]))", r"\\", numbered)


def heading(text: str, level: int) -> str:
    return "#" * level + " " + re.sub(r"#$", r"\\#", escape(text))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1) -> str:
    """The first `text_columns` are aligned left and the others right."""
    lines = [[escape(str(cell)) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * text_columns + ["---:"] * (len(header) - text_columns))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def cells(line: str) -> list[str]:
    """Of one line that `table` wrote."""
    return [unescape(cell.strip()) for cell in re.findall(r"((?:\\.|[^\\|])*)\|", line[1:])]


def join(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {paragraph(line)}" for line in lines if line)
