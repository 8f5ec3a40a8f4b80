"""Table 1 has one schema and one builder, whichever way a corpus was counted and whichever release stored it."""

import json

import pytest

from bcn_mm.core.errors import InputError
from bcn_mm.core.stored import write_sealed
from bcn_mm.reporting.corpora import CountedCorpus, table1
from bcn_mm.results.counts import CorpusCounts, counts_of, save_counts
from bcn_mm.results.records import CORPUS, load_record

# The three shapes of version 1.
COLLECTED = {
    **{"videos": 4, "clips": 1200, "queries": 3, "hours": 0.5},
    **{"listed": 1210, "unavailable": 6, "removed": 4, "prototypes": 7},
}
IN_FOLDS = {
    "listed": 50,
    "results": 40,
    "clips": 30,
    "queries": 3,
    "wrong": 10,
    "trained": [19, 21],
    "prototypes": [5, 6],
}
DRAWN = {"clips": 200, "queries": 4, "prototypes": 9, "polysemous": 100, "isomorphic": 0, "off_topic": 40, "misled": 5}


def stored(path, counts):
    origin = {
        "training": {"settings": {"dedup": {"rule": "overlap", "threshold": 32}}},
        "hashes": {},
        "environment": {},
    }
    write_sealed(CORPUS, path, {"version": 1, "counts": counts, **origin})
    return load_record(path)


def first_row(*records):
    table = table1("", [CountedCorpus("mine", records)])
    return ", ".join(f"{heading} {cell}" for heading, cell in zip(table.header[1:], table.rows[0][1:], strict=True))


@pytest.mark.parametrize(
    ("counts", "row"),
    [
        (
            COLLECTED,
            "Videos 4, Clips 1,200, Queries 3, Hours 0.50, Prototypes 7, Listed 1,210, Unavailable 6, Removed 4",
        ),
        (
            IN_FOLDS,
            "Clips 30, Queries 3, Listed 50, Unavailable 10, Wrong 25.0%, Trained on, by fold 19 / 21, "
            "Prototypes, by fold 5 / 6",
        ),
        (
            IN_FOLDS | {"wrong": None, "prototypes": []},
            "Clips 30, Queries 3, Listed 50, Unavailable 10, Trained on, by fold 19 / 21",
        ),
        (DRAWN, "Clips 200, Queries 4, Prototypes 9, Polysemous 50.0%, Isomorphic 0.0%, Off-topic 20.0%, Misled 2.5%"),
    ],
)
def test_each_earlier_shape_opens_whole_and_is_stored_anew_without_loss(tmp_path, counts, row):
    earlier = stored(tmp_path / "old.json", counts)
    assert first_row(earlier) == row
    save_counts(tmp_path / "new.json", counts_of(earlier), earlier.training["settings"], {})
    assert first_row(load_record(tmp_path / "new.json", check_seal=True)) == row


def test_counts_that_an_earlier_release_would_misread_have_a_later_version(tmp_path):
    save_counts(tmp_path / "folds.json", CorpusCounts(clips=3, queries=2, fold_clips=(1, 2)), {}, {})
    save_counts(tmp_path / "collected.json", CorpusCounts(**COLLECTED), {}, {})
    folds, collected = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("folds", "collected"))
    assert (folds["version"], collected["version"], collected["counts"]) == (2, 1, COLLECTED)


def test_a_drawn_corpus_is_the_mean_of_its_seeds(tmp_path):
    draws = stored(tmp_path / "0.json", DRAWN), stored(tmp_path / "1.json", DRAWN | {"prototypes": 13, "off_topic": 60})
    assert "Prototypes 11, Polysemous 50.0%, Isomorphic 0.0%, Off-topic 25.0%" in first_row(*draws)


def test_a_count_that_only_some_corpora_have_is_a_dash_in_the_others(tmp_path):
    checked, unchecked = stored(tmp_path / "a.json", IN_FOLDS), stored(tmp_path / "b.json", IN_FOLDS | {"wrong": None})
    table = table1("", [CountedCorpus("a", [checked]), CountedCorpus("b", [unchecked]), CountedCorpus("c")])
    assert [str(row[table.header.index("Wrong")]) for row in table.rows] == ["25.0%", "-", "not run"]


def test_a_count_that_is_no_number_is_refused_with_its_file(tmp_path):
    with pytest.raises(InputError, match=r"a\.json: queries"):
        counts_of(stored(tmp_path / "a.json", DRAWN | {"queries": "many"}))
