import sys
from importlib import import_module

import pytest

from bcn_mm.core.code import digest_code
from bcn_mm.moved import MOVED


@pytest.fixture
def package(tmp_path, monkeypatch):
    """`shop.gone` was split in two, and `shop.kept` lost one name."""
    (tmp_path / "shop").mkdir()
    files = {"__init__": "", "kept": "STAYS = 0", "first": "ONE = 1", "second": "DEUX = 2"}
    for name, text in files.items():
        (tmp_path / "shop" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(MOVED, "shop.gone", {"ONE": "shop.first", "TWO": "shop.second:DEUX"})
    monkeypatch.setitem(MOVED, "shop.kept", {"ONE": "shop.first"})
    yield tmp_path
    for name in [name for name in sys.modules if name.partition(".")[0] == "shop"]:
        del sys.modules[name]


def test_a_module_that_is_gone_serves_its_names_and_imports_only_what_is_asked_for(package):
    with pytest.warns(DeprecationWarning, match="has moved to shop.first") as caught:
        from shop.gone import ONE
    assert ONE == 1
    assert {warning.filename for warning in caught} == {__file__}
    assert "shop.second" not in sys.modules
    with pytest.warns(DeprecationWarning, match="shop.gone.TWO has moved to shop.second.DEUX"):
        from shop.gone import TWO
    assert TWO == 2
    with pytest.raises(ImportError, match="THREE"):
        from shop.gone import THREE  # noqa: F401


@pytest.mark.filterwarnings("error")
def test_a_module_that_remains_warns_only_of_the_name_that_left(package):
    from shop import kept

    assert kept.STAYS == 0
    with pytest.warns(DeprecationWarning, match="shop.kept.ONE has moved to shop.first.ONE"):
        assert kept.ONE == 1


def test_code_reached_by_an_old_path_is_in_the_key(package):
    (package / "shop" / "user.py").write_text("from shop.kept import ONE")
    assert set(digest_code(["shop.user"])) == {"shop", "shop.user", "shop.kept", "shop.first"}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("module", MOVED)
def test_every_moved_name_is_found(module):
    assert [name for name in MOVED[module] if not hasattr(import_module(module), name)] == []
