"""The one exception that stands for a user's mistake."""

from collections.abc import Sequence
from pathlib import Path


class InputError(ValueError):
    """Bad input or settings. Commands print the message without a traceback."""

    @staticmethod
    def at(path: Path | str, cause: str, line: int | None = None) -> "InputError":
        """An error that names its file and, where there is one, its line."""
        return InputError(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")


def first_few(names: Sequence[str], shown: int = 5) -> str:
    """For a message, as in `a, b and 3 more`."""
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more
