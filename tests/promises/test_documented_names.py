"""What the releases' user docs show, and what today's show, is there."""

from importlib import import_module

import pytest
from mmaction import registry
from mmengine.registry import Registry
from promises import documented_names as names
from promises.release import RELEASES, TREE
from ruamel.yaml import YAML

PAGES = names.user_pages()
RELEASED = {path.parent.name: YAML(typ="safe").load(path) for path in sorted(RELEASES.glob("*/documented.yaml"))}
TODAY = {
    "commands": names.typed_commands(PAGES),
    "imports": names.imports(PAGES),
    "registered": names.registered(PAGES),
}
both_docs = pytest.mark.parametrize("shown", [*RELEASED.values(), TODAY], ids=[*RELEASED, "today"])


def pairs(names_by_owner):
    """A pattern that no longer matches the docs would otherwise check nothing."""
    assert any(names_by_owner.values())
    return [(owner, name) for owner, listed in names_by_owner.items() for name in listed]


@both_docs
def test_commands_and_flags(shown):
    offered = names.commands()
    assert shown["commands"].keys() - offered.keys() == set()
    assert [(command, flag) for command, flag in pairs(shown["commands"]) if flag not in offered[command]] == []


@both_docs
def test_imports(shown):
    assert [
        (module, name) for module, name in pairs(shown["imports"]) if not hasattr(import_module(module), name)
    ] == []


@both_docs
def test_registered_names(shown):
    registries = [value for value in vars(registry).values() if isinstance(value, Registry)]
    for module, name in pairs(shown["registered"]):
        import_module(module)
        assert any(name in one.module_dict for one in registries), name


@pytest.mark.parametrize("release", RELEASED)
def test_configs(release):
    assert [name for name in RELEASED[release]["configs"] if not (TREE / name).is_file()] == []
