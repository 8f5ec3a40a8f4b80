import importlib
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata
from types import MappingProxyType

import numpy as np
import pytest

from bcn_mm.core.code import digest_code
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import differences, make_key, plain
from bcn_mm.core.registry import Registry
from bcn_mm.core.revisions import model_revision, split_revision


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a user's modules, in a study's folder or among the installed libraries."""

    def write(files, place="study"):
        for name, text in files.items():
            (tmp_path / place / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / place / name).write_text(text)
        monkeypatch.syspath_prepend(tmp_path / place)

    earlier = set(sys.modules)
    yield write
    for name in [name for name in sys.modules.keys() - earlier if name.startswith("own")]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("edited", "counts"),
    [
        (
            '"""Why."""\nA = (\n  1  # one\n)\n"Of A."\nclass B:\n    """Empty."""\ndef f():\n  "Doc."\n  return "x"',
            False,
        ),
        ("A = 22\nclass B: pass\ndef f(): return 'x'", True),
        ("A = 1\nclass B: pass\ndef f(): return 'x '", True),
    ],
)
def test_only_what_runs_counts(write, edited, counts):
    write({"own.py": "A = 1\nclass B: pass\ndef f(): return 'x'"})
    before = digest_code(["own"])
    write({"own.py": edited})
    assert (digest_code(["own"]) != before) == counts


def test_lazy_and_relative_imports_are_followed_without_running_anything(write):
    loss = """
import json, numpy.linalg
from typing import TYPE_CHECKING
from . import sibling
from .... import nowhere
if TYPE_CHECKING:
    import own.types
if not TYPE_CHECKING:
    import own.run_time
def late():
    from ..lazy import thing
raise SystemExit
"""
    empty = ("own/inner/sibling", "own/types", "own/run_time", "own/unused", "own_helper", "own/beside")
    write({f"{name}.py": "" for name in empty} | {"own/inner/loss.py": loss, "own/lazy.py": "import own_helper"})
    write({"own/__init__.py": "", "own/inner/__init__.py": "from .. import beside"})
    digests = digest_code(["own.inner.loss"])
    assert digests.pop("numpy") == metadata.version("numpy")
    inside = ("beside", "inner", "inner.loss", "inner.sibling", "lazy", "run_time")
    assert list(digests) == ["own", *(f"own.{name}" for name in inside), "own_helper"]


def test_folders_without_an_init_file_are_entered(write):
    write({"own/deep/er/loss.py": "from . import helper", "own/deep/er/helper.py": ""})
    assert list(digest_code(["own.deep.er.loss"])) == ["own.deep.er.helper", "own.deep.er.loss"]


def test_an_installed_package_is_entered_if_it_is_named_or_has_no_version(write):
    files = {"own_lib/__init__.py": "from . import loss", "own_lib/loss.py": "", "own_loose.py": ""}
    write(files | {"own_lib-1.0.dist-info/METADATA": "Name: own_lib\nVersion: 1.0+g1a2b"}, "site-packages")
    write({"own.py": "import own_lib.loss, own_loose"})
    assert list(digest_code(["own_lib"])) == ["own_lib", "own_lib.loss"]
    digests = digest_code(["own"])
    assert (list(digests), digests["own_lib"]) == (["own", "own_lib", "own_loose"], "1.0+g1a2b")
    write({"own_loose.py": "A = 1"}, "site-packages")
    assert digest_code(["own"]) != digests


def test_a_loaded_module_counts_as_it_was_loaded(write):
    write({"own.py": "A = 1"})
    module, before = importlib.import_module("own"), digest_code(["own"])
    write({"own.py": "A = 22"})
    assert digest_code(["own"]) == before
    importlib.reload(module)
    assert digest_code(["own"]) != before


def test_a_running_script_counts_with_what_it_imports(tmp_path):
    (tmp_path / "own.py").touch()
    (tmp_path / "script.py").write_text("import own, bcn_mm.core.code as c\nprint(*c.digest_code([__name__]))")
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True) == "__main__ own\n"


def test_a_missing_or_broken_module_is_named(write):
    write({"own.py": "\ndef ("})
    with pytest.raises(InputError, match=r"own.py, line 2: not valid Python"):
        digest_code(["own"])
    with pytest.raises(InputError, match=r"no module 'own_absent\.loss'"):
        digest_code(["own_absent.loss"])


def test_a_key_follows_settings_inputs_and_code_in_any_order(write):
    write({"own.py": "A = 1"})
    long, edited = np.zeros(5000), np.eye(1, 5000, 2500)[0]
    first = make_key(["own"], {"a": long, "b": 2}, x="1", y="2").digest
    assert make_key(["own"], {"b": 2, "a": long}, y="2", x="1").digest == first
    assert make_key(["own"], {"a": edited, "b": 2}, x="1", y="2").digest != first
    assert make_key(["own"], {"a": long, "b": 2}, x="2", y="1").digest != first
    write({"own.py": "A = 22"})
    assert make_key(["own"], {"a": long, "b": 2}, x="1", y="2").digest != first


def test_settings_become_plain_values():
    @dataclass
    class Settings:
        sizes: tuple

    given = [Settings((1, np.int64(2))), MappingProxyType({"a": None}), {"only"}, plain]
    assert plain(given) == [{"sizes": [1, 2]}, {"a": None}, ["only"], "bcn_mm.core.keys:plain"]


def test_differences_name_their_places():
    first, second = {"a": {"b": 0.9, "c": float("nan")}, "d": 1}, {"a": {"b": 0.5, "c": float("nan")}, "e": "x"}
    expected = ["a.b: 0.9 against 0.5", "d: 1 against not set", 'e: not set against "x"']
    assert list(differences(first, second)) == expected


def test_a_folders_revision_follows_its_weights(tmp_path):
    folder = tmp_path / "model@home"
    folder.mkdir()
    (folder / "weights").write_text("1")
    before = model_revision(str(folder))
    (folder / "weights").write_text("2")
    assert model_revision(str(folder)) != before
    assert split_revision(str(folder)) == (str(folder), None)
    with pytest.raises(InputError, match="only a hub name has revisions"):
        model_revision(f"{folder}@v2")


def test_a_hub_names_revision_is_its_commit(monkeypatch):
    def download(name, file, revision):
        if name != "lab/model":
            raise OSError
        return f"snapshots/{({None: 'aaa', 'v2': 'bbb'})[revision]}/{file}"

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert [model_revision(name) for name in ("lab/model", "lab/model@v2")] == ["aaa", "bbb"]
    with pytest.raises(InputError, match="'lab/other' could not be loaded"):
        model_revision("lab/other")


@pytest.fixture
def things(write):
    write({"own/__init__.py": "", "own/pair.py": "def a(): return 1\ndef b(): return 2"})
    return Registry("thing", {"a": "own.pair:a", "b": "own.pair:b"})


def test_a_registry_knows_its_built_in_names_before_it_imports_them(things):
    assert (things.names(), things.module_of("b"), "a" in things) == (["a", "b"], "own.pair", True)
    assert "own.pair" not in sys.modules
    assert {name: things.find(name)() for name in things} == {"a": 1, "b": 2}
    with pytest.raises(InputError, match="unknown thing 'helper'; choose from a, b, or give your own"):
        things.find("helper")


def test_a_name_is_not_taken_over_by_accident_but_may_be_assigned(things):
    with pytest.raises(InputError, match=r"'a' is already registered by own\.pair"):
        things.register("a")(plain)
    things["a"] = plain
    assert (things.find("b")(), things.find("a")) == (2, plain)


def test_a_users_entry_is_named_by_its_module(write):
    write({"own.py": "def mine(): return 3"})
    things = Registry("thing")
    assert (things.find("own:mine")(), things.module_of("own:mine")) == (3, "own")
    for name, message in {"own:other": "has no thing 'other'", ".own:mine": "cannot be imported"}.items():
        with pytest.raises(InputError, match=message):
            things.find(name)
