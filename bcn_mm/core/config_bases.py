"""What a config file inherits and imports, found without running it. mmengine would take a second to import."""

import ast
from pathlib import Path

from bcn_mm.core.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
# Holds the configs/ that come with the package. An editable install has no copy, and takes the checkout's own.
SHIPPED = _PACKAGE / ".mim" if (_PACKAGE / ".mim").is_dir() else _PACKAGE.parent


def with_bases(config: str) -> list[Path]:
    """Those that come with a library, as `mmaction::...`, are covered by its version."""
    paths = [] if "::" in config else [Path(config)]
    for path in paths:
        known = {one.resolve() for one in paths}
        bases = [path.parent / base for base in assigned_texts(path, "_base_") if "::" not in base]
        paths.extend(base for base in bases if base.resolve() not in known)
    return paths


def assigned_texts(config: Path, name: str) -> list[str]:
    """The strings in what a config assigns to `name`, less any keys."""
    if config.suffix != ".py" or not config.is_file():
        return []
    try:
        statements = ast.parse(config.read_bytes()).body
    except SyntaxError as error:
        raise InputError.at(config, f"not a valid config: {error.msg}", error.lineno) from error
    values = [one.value for one in statements if isinstance(one, ast.Assign) and ast.unparse(one.targets[0]) == name]
    nodes = [node for value in values for node in ast.walk(value)]
    keys = [key for node in nodes if isinstance(node, ast.Dict) for key in node.keys]
    constants = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in keys]
    return [constant for constant in constants if isinstance(constant, str)]
