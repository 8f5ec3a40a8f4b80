"""Lists all that a tree offers by name. released_names.yaml is that listing for the release.

To write it from the release in TREE, run in tests/:  PYTHONPATH=TREE python -m promises.offered_names
"""

import ast
import dataclasses
import inspect
import io
import re
import runpy
import typing
from contextlib import redirect_stdout, suppress
from importlib import import_module
from unittest.mock import patch

import typer
from promises.release import HERE, PACKAGE, TREE, require_another_tree
from ruamel.yaml import YAML

LISTING = HERE / "released_names.yaml"
HEADER = """\
# All that the release (4a76750) offered by name, as offered_names.py wrote it. Never edit it to make a test pass.
# In f(a b= * c): b has a default, and c is given by keyword only. NAME[key] is an entry of a table of functions.
"""
# What configs name in `custom_imports`, each with the names that it adds to those before it.
REGISTERING = ("bcn_mm.models", "bcn_mm.datasets", "bcn_mm.engine", "bcn_mm.retrieval.selection")
MIM_SCRIPTS = ("train", "test")


def registered_names():
    """For each module that registers, mmaction2's entries from this package. Call it in a fresh process."""
    from mmaction import registry
    from mmengine.registry import Registry

    registries = {name: value for name, value in vars(registry).items() if isinstance(value, Registry)}
    names = {}
    for module in REGISTERING:
        import_module(module)
        names[module] = [
            f"{kind}.{name}"
            for kind, entries in sorted(registries.items())
            for name, entry in sorted(entries.module_dict.items())
            if entry.__module__.startswith("bcn_mm.")
        ]
    return names


def commands():
    """For each command its arguments in order, and its flags. What must be given ends in !."""
    from bcn_mm.cli.main import app

    return dict(_commands("bcn-mm", typer.main.get_command(app)))


def mim_flags(script):
    shown = io.StringIO()
    with patch("sys.argv", [script, "-h"]), redirect_stdout(shown), suppress(SystemExit):
        runpy.run_path(str(TREE / "tools" / f"{script}.py"), run_name="__main__")
    return sorted(set(re.findall(r"--[\w-]+", shown.getvalue())))


def parameter_keys():
    """The dotted keys that a params.yaml may have. * stands for a name of the user's choice, or a list's item."""
    from bcn_mm.study.params import Params

    return list(dict.fromkeys(_keys(Params, "")))


def stage_names():
    return list(YAML(typ="safe").load(TREE / "dvc.yaml")["stages"])


def _commands(name, command):
    words = []
    for parameter in command.params:
        mark = "!" if parameter.required else ""
        if parameter.param_type_name == "argument":
            words.append(parameter.name.upper() + mark)
        else:
            words += [flag + mark for flag in (*parameter.opts, *parameter.secondary_opts)]
    yield name, words
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", subcommand)


def _keys(kind, prefix):
    if dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        for field in dataclasses.fields(kind):
            yield prefix + field.name
            yield from _keys(hints[field.name], f"{prefix}{field.name}.")
    else:
        within = f"{prefix}*." if typing.get_origin(kind) in (dict, list, tuple) else prefix
        for part in typing.get_args(kind):
            yield from _keys(part, within)


def _modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        name = ".".join(path.relative_to(TREE).with_suffix("").parts).removesuffix(".__init__")
        module = import_module(name)
        # The source says what a module defines; its attributes also hold what it imports.
        defined = _defined(ast.parse(path.read_text(encoding="utf-8")).body, module)
        yield name, list(dict.fromkeys([*defined, *getattr(module, "__all__", [])]))


def _defined(body, owner):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and _is_public(node.name):
            value = getattr(owner, node.name)
            yield node.name + _signature(value)
            if isinstance(node, ast.ClassDef):
                yield from (f"{node.name}.{member}" for member in _defined(node.body, value))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for name in _assigned(node):
                if not name.startswith("_") and (name.isupper() or inspect.isclass(owner)):
                    yield name
                    yield from _entries(name, getattr(owner, name, None))


def _is_public(name):
    return not name.startswith("_") or name in ("__call__", "__getitem__", "__iter__", "__len__")


def _assigned(node):
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return [part.id for target in targets for part in ast.walk(target) if isinstance(part, ast.Name)]


def _entries(name, value):
    if isinstance(value, dict) and all(map(callable, value.values())):
        yield from (f"{name}[{key}]" for key in value if isinstance(key, str))


def _arguments_of(function):
    """Its named arguments, without `self`."""
    parameters = inspect.signature(function).parameters.values()
    return [one for one in parameters if one.name != "self" and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]


def _signature(value):
    try:
        arguments = _arguments_of(value)
    except (TypeError, ValueError):  # a property, or an exception without its own __init__
        return ""
    words = []
    for argument in arguments:
        if argument.kind is argument.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        words.append(argument.name if argument.default is argument.empty else f"{argument.name}=")
    return f"({' '.join(words)})"


def _write_listing():
    registered, earlier = {}, set()
    for module, names in registered_names().items():
        registered[module] = [name for name in names if name not in earlier]
        earlier.update(names)
    configs = [path for path in sorted(TREE.glob("configs/**/*")) if path.suffix in (".py", ".yaml")]
    listing = {
        "commands": commands(),
        "configs": [path.relative_to(TREE / "configs").as_posix() for path in configs],
        "mim": {script: mim_flags(script) for script in MIM_SCRIPTS},
        "modules": dict(_modules()),
        "parameters": parameter_keys(),
        "registered": registered,
        "stages": stage_names(),
    }
    yaml = YAML(typ="safe")
    yaml.width = 120
    with LISTING.open("w", encoding="utf-8") as file:
        file.write(HEADER)
        yaml.dump(listing, file)


if __name__ == "__main__":
    require_another_tree()
    _write_listing()
    print(f"Listed the names of {TREE} in {LISTING}.")
