"""Entering the repeatable mode for a profile that asks for it, before any numerical library is loaded."""

from contextlib import suppress
from pathlib import Path

from bcn_mm.core import repeatable
from bcn_mm.core.errors import InputError


def enter_mode_of(params_file: Path) -> Path:
    """Returns its argument, as an option's callback must."""
    from bcn_mm.core.settings import load_settings, parse_settings

    # Loading the whole of the parameters imports NumPy. It comes next, and names whatever is wrong with the file.
    with suppress(InputError, OSError):
        values = load_settings(dict[str, object], params_file, "parameter")
        if parse_settings(bool, values.get("repeatable", False), params_file):
            repeatable.enter()
    return params_file
