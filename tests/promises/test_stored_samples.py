"""All that the release stored opens whole: today's code reads from its samples what the release read."""

import json

import pytest
from promises import sample_readings as samples

from bcn_mm.core.stored import FORMAT_VERSIONS

EXPECTED = json.loads(samples.EXPECTED.read_text(encoding="utf-8"))
READINGS = [reading for readings in samples.READINGS.values() for reading in readings]


def leaves(value, path=""):
    """Nested values by their paths, since `approx` takes no nesting."""
    if not value or not isinstance(value, dict | list):
        return {path: json.dumps(value) if isinstance(value, dict | list) else value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in leaves(item, f"{path}/{key}").items()}


def rounded(leaf):
    """The tolerance allows for another CPU's rounding."""
    return pytest.approx(leaf, rel=2e-3, abs=1e-4) if isinstance(leaf, float) else leaf


@pytest.mark.parametrize("kind", EXPECTED["kinds"])
def test_every_released_kind_is_still_known_and_has_a_sample(kind):
    assert kind in FORMAT_VERSIONS
    assert samples.READINGS.get(kind)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("reading", READINGS, ids=lambda reading: reading.__name__)
def test_a_sample_reads_as_it_did(reading, tmp_path, monkeypatch):
    samples.unpack_samples(tmp_path)
    monkeypatch.chdir(tmp_path)
    found = leaves(samples.plain(reading()))
    assert found == {path: rounded(leaf) for path, leaf in leaves(EXPECTED[reading.__name__]).items()}
