"""All that a release stored opens whole: today's code reads from its samples what the release read."""

import json
import sys

import pytest
from promises import sample_readings as samples
from promises.release import EVERY_RELEASE, RELEASES

from bcn_mm.core.stored import FORMAT_VERSIONS

EXPECTED = {release: json.loads((RELEASES / release / "readings.json").read_bytes()) for release in EVERY_RELEASE}
READINGS = [
    pytest.param(release, reading, id=f"{release}-{reading.__name__}")
    for release in EVERY_RELEASE
    for readings in samples.READINGS.values()
    for reading in readings
    if reading.__name__ in EXPECTED[release]
]


def leaves(value, path=""):
    """Nested values by their paths, since `approx` takes no nesting."""
    if not value or not isinstance(value, dict | list):
        return {path: json.dumps(value) if isinstance(value, dict | list) else value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in leaves(item, f"{path}/{key}").items()}


def rounded(leaf):
    """The tolerance allows for another CPU's rounding."""
    return pytest.approx(leaf, rel=2e-3, abs=1e-4) if isinstance(leaf, float) else leaf


@pytest.mark.parametrize("release", EVERY_RELEASE)
def test_every_released_kind_is_still_known_and_every_reading_is_still_made(release):
    expected = EXPECTED[release]
    assert set(expected["kinds"]) <= FORMAT_VERSIONS.keys() & samples.READINGS.keys()
    made = {reading.__name__ for readings in samples.READINGS.values() for reading in readings}
    assert expected.keys() - made == {"kinds"}


@pytest.mark.parametrize(("release", "reading"), READINGS)
def test_a_sample_reads_as_it_did(release, reading, tmp_path, monkeypatch):
    samples.unpack_samples(release, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "sample_encoder", raising=False)
    found, expected = leaves(samples.plain(reading())), leaves(EXPECTED[release][reading.__name__])
    for values in (found, expected):
        values.pop("/table/0", None)  # the heading, which is worded by the code and not stored
    assert found == {path: rounded(leaf) for path, leaf in expected.items()}
