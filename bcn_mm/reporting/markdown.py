"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

# An underscore inside a word, as in BCN_Q, is no markup.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def escape(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1) -> str:
    """The first `text_columns` are aligned left and the others right."""
    lines = [[escape(str(cell)) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * text_columns + ["---:"] * (len(header) - text_columns))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def join(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in lines)
