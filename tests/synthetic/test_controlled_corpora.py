"""Each kind of noise changes what it names, and nothing else."""

import pytest

from bcn_mm.synthetic.controlled import Noise, draw_shots, list_shots

SHOTS = draw_shots(7, 50)
CLEAN = list_shots(7, SHOTS, Noise())


def test_without_noise_the_queries_are_the_true_labels():
    assert CLEAN["query"].tolist() == [shot.concept.name for shot in SHOTS]
    assert set(CLEAN["query"].value_counts()) == {50}
    assert all(concept in title.lower() for concept, title in CLEAN[["concept", "title"]].to_numpy())


@pytest.mark.parametrize(("share", "merged"), [(0.5, 6), (1, 12)])
def test_polysemy_puts_both_meanings_of_a_word_under_it(share, merged):
    clips = list_shots(7, SHOTS, Noise(polysemy=share))
    meanings = clips.groupby("query")["concept"].nunique()
    assert ((meanings == 2).sum(), len(meanings)) == (merged, 24 - merged)
    assert all(query in concept for query, concept in clips[["query", "concept"]].to_numpy())
    assert clips["polysemous"].tolist() == (clips["query"].map(meanings) == 2).tolist()
    assert clips["title"].equals(CLEAN["title"])


@pytest.mark.parametrize(
    ("kind", "flag", "changed", "kept"),
    [("isomorphism", "isomorphic", "title", "query"), ("off_topic", "off_topic", "query", "title")],
)
def test_a_share_of_the_clips_is_changed_and_a_higher_share_keeps_them(kind, flag, changed, kept):
    lower, higher = (list_shots(7, SHOTS, Noise(**{kind: share})) for share in (0.2, 0.4))
    for clips, share in ((lower, 0.2), (higher, 0.4)):
        assert clips[flag].tolist() == (clips[changed] != CLEAN[changed]).tolist()
        assert clips[flag].mean() == pytest.approx(share, abs=0.04)
        assert clips[kept].equals(CLEAN[kept])
    assert higher[lower[flag]].equals(lower[lower[flag]])


def test_another_seed_draws_other_videos_and_other_noise():
    others = draw_shots(8, 50)
    assert not {shot.look for shot in SHOTS} & {shot.look for shot in others}
    noise = Noise(off_topic=0.4)
    both = list_shots(7, SHOTS, noise)["off_topic"] & list_shots(8, others, noise)["off_topic"]
    assert both.mean() == pytest.approx(0.4**2, abs=0.04)
