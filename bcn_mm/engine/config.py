"""Loading a config together with the code that it names."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mmengine.config import Config, DictAction
from mmengine.utils import import_modules_from_strings

from bcn_mm.core.config_files import read_config
from bcn_mm.core.errors import InputError
from bcn_mm.core.registry import look_for_modules_in


def load_config(path: Path, overrides: Iterable[Mapping[str, Any]] = ()) -> Config:
    """As `read_config`, with the config's `custom_imports` imported."""
    return with_imports(read_config(path, overrides))


def with_imports(config: Config) -> Config:
    look_for_modules_in(Path())
    try:
        import_modules_from_strings(**(config.get("custom_imports") or {"imports": []}))
    except ImportError as error:
        raise InputError.at(config.filename, f"custom_imports: {error.__context__ or error}") from error
    return config


def parse_options(options: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` words, read as mmengine's `--cfg-options` reads them."""
    parsed = {}
    for option in options:
        key, equals, value = option.partition("=")
        if not equals:
            raise InputError(f"--cfg-options takes KEY=VALUE, not {option!r}")
        parsed[key] = DictAction._parse_iterable(value)
    return parsed
