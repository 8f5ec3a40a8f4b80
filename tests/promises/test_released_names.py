"""Every name that the release offered still works. An old import path may warn."""

import inspect
import json
import re
import sys
from importlib import import_module
from types import SimpleNamespace

import pytest
from promises import offered_names
from promises.release import HERE, TREE
from ruamel.yaml import YAML

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

RELEASED = YAML(typ="safe").load(offered_names.LISTING)
ENTRY = re.compile(r"(?P<path>[\w.]+)(\[(?P<key>.+)\]|\((?P<arguments>.*)\))?")


def is_offered(module, entry):
    parts = ENTRY.fullmatch(entry)
    *owners, name = parts["path"].split(".")
    owner = module
    for step in owners:
        owner = getattr(owner, step, None)
    if not hasattr(owner, name):
        # A field or buffer without a default is no attribute of its class.
        return any(name in vars(base).get("__annotations__", ()) for base in getattr(owner, "__mro__", ()))
    value = getattr(owner, name)
    if parts["key"]:
        return parts["key"] in value
    return parts["arguments"] is None or takes_old_calls(value, parts["arguments"])


def takes_old_calls(function, arguments):
    """By position in the old order, by keyword, and with nothing but what had no default."""
    if not callable(function):
        return False
    positional = arguments.replace("=", "").partition("*")[0].split()
    words = arguments.replace("*", "").split()
    every = [word.removesuffix("=") for word in words]
    required = [word for word in words if not word.endswith("=")]

    signature = inspect.signature(function)
    signature = signature.replace(parameters=[one for one in signature.parameters.values() if one.name != "self"])
    try:
        by_position = signature.bind_partial(*positional).arguments
        signature.bind(**dict.fromkeys(every))
        signature.bind(**dict.fromkeys(required))
    except TypeError:
        return False
    # Each value is its old name. What *args collects is passed on in order.
    return all(value == name or isinstance(value, tuple) for name, value in by_position.items())


def taken_and_needed(words):
    """Of a command. Nobody types an argument's name, so only its place counts."""
    flags = [word for word in words if word.startswith("-")]
    arguments = [word for word in words if word not in flags]
    places = [re.sub(r"\w+", f"argument {place}", word) for place, word in enumerate(arguments, 1)]
    given = [*places, *flags]
    return {word.removesuffix("!") for word in given}, {word for word in given if word.endswith("!")}


def lost(released, today):
    return [name for name in released if name not in today]


@pytest.mark.parametrize("name", RELEASED["modules"])
def test_a_module_and_its_names(name):
    module = import_module(name)
    assert [entry for entry in RELEASED["modules"][name] if not is_offered(module, entry)] == []


@pytest.mark.parametrize(
    ("today", "kept"),
    [
        (lambda a, b=1, *, c=2: None, True),
        (lambda a, b=1, c=2, new=3: None, True),
        (lambda *values, **options: None, True),
        (lambda a, b=1: None, False),
        (lambda a, renamed=1, *, c=2: None, False),
        (lambda a, new=3, b=1, *, c=2: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda a, b, *, c=2: None, False),
        (lambda a, b=1, *, c=2, new: None, False),
        (None, False),
    ],
)
def test_the_check_knows_which_changes_break_a_caller(today, kept):
    assert is_offered(SimpleNamespace(f=today), "f(a b= * c=)") == kept
    assert not is_offered(SimpleNamespace(f=today), "g")


def test_an_import_registers_what_it_did(run):
    # In a process of its own, where no other test's imports can have done it.
    code = "import json, promises.offered_names as names; print(json.dumps(names.registered_names()))"
    done = run(sys.executable, "-c", code, cwd=HERE.parent)
    today = json.loads(done.stdout.splitlines()[-1])
    for module, names in RELEASED["registered"].items():
        assert lost(names, today[module]) == [], module


@pytest.fixture(scope="module")
def commands():
    return offered_names.commands()


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_takes_what_it_took_and_needs_no_more(commands, command):
    took, needed = taken_and_needed(RELEASED["commands"][command])
    takes, needs = taken_and_needed(commands[command])
    assert took <= takes
    assert needs <= needed


@pytest.mark.parametrize("script", RELEASED["mim"])
def test_the_flags_of_mim(script):
    assert lost(RELEASED["mim"][script], offered_names.mim_flags(script)) == []


def test_the_configs():
    assert [name for name in RELEASED["configs"] if not (TREE / "configs" / name).is_file()] == []


def test_the_keys_of_params_yaml():
    assert lost(RELEASED["parameters"], offered_names.parameter_keys()) == []


def test_the_stages():
    assert lost(RELEASED["stages"], offered_names.stage_names()) == []
