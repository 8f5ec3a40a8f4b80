import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from support.texts import write

from bcn_mm.core.errors import InputError
from bcn_mm.formats.captions import read_collection, write_visualsearch
from bcn_mm.formats.feature_store import FeatureStore, write_store
from bcn_mm.retrieval.features import VideoFeatures
from bcn_mm.retrieval.pairs import Pairs
from bcn_mm.retrieval.settings import WordSettings
from bcn_mm.retrieval.words import build_lexicon

VALUES = np.arange(6, dtype="<f4").reshape(3, 2)


def authors_store(folder, values=VALUES, ids="b 007 null", shape="3 2"):
    write(folder / "shape.txt", shape)
    write(folder / "id.txt", ids)
    values.tofile(folder / "feature.bin")
    return folder


def test_stores_stand_side_by_side_in_the_listed_order(tmp_path):
    write_store(tmp_path / "ours", [(["null"], np.array([[7.0]])), (["b", "my clip"], np.array([[8.0], [9.0]]))], {})
    assert np.fromfile(tmp_path / "ours/feature.bin", "<f4").tolist() == [7, 8, 9]
    assert (tmp_path / "ours/shape.txt").read_text() == "3 1\n"
    stores = [FeatureStore(authors_store(tmp_path / "theirs")), FeatureStore(tmp_path / "ours")]
    features = VideoFeatures(stores, pd.Series(["null", "007", "b"]))
    assert (list(features.ids), features[:].tolist()) == (["null", "b"], [[4, 5, 7], [0, 1, 8]])
    assert stores[1].rows_of(["my clip"]).tolist() == [2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"shape": "3 3"}, "shape.txt: says 3 x 3, which is 36 bytes, but feature.bin has 24"),
        ({"ids": "a b"}, "id.txt: has 2 ids"),
        ({"ids": "a b a"}, "a is there twice"),
        ({"values": VALUES * np.float32([[1], [np.nan], [1]])}, "feature of 007 holds NaN"),
    ],
)
def test_a_store_that_disagrees_with_itself_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        FeatureStore(authors_store(tmp_path, **changes)).read(np.arange(3))


def test_the_digest_of_features_sees_any_one_value(tmp_path):
    ids, values, digests = [f"video{row}" for row in range(200)], np.zeros((200, 2)), []
    for folder, value in (("here", 0), ("there", 0), ("here", 1)):
        values[1, 1] = value
        write_store(tmp_path / folder, [(ids, values)], {})
        digests.append(VideoFeatures([FeatureStore(tmp_path / folder)], pd.Series(ids)).digest())
    assert digests[0] == digests[1] != digests[2]


def test_merged_sets_count_the_captions_that_they_skip(tmp_path, capsys):
    write(tmp_path / "one/TextData/one.caption.txt", "b#enc#0 a dog #1\ngone#0 a cat\nb#1\nnull#0 a bird\n")
    write(tmp_path / "two/data/tgif-v1.0.tsv", 'https://example.com/x/007.gif\t"a fish\n')
    collections = [read_collection(tmp_path / "one", "visualsearch"), read_collection(tmp_path / "two", "tgif")]
    store = FeatureStore(authors_store(tmp_path / "store"))
    pairs = Pairs(collections, [VideoFeatures([store], collection.ids) for collection in collections])
    assert (pairs.texts.tolist(), pairs.listed) == (["a dog #1", "a bird", '"a fish'], 5)
    assert pairs.features_of(pairs.videos).tolist() == [[0, 1], [4, 5], [2, 3]]
    notes = capsys.readouterr().err
    assert "1 of 4 captions are skipped, since their video is missing or unreadable; gone" in notes
    assert "1 of 4 captions are skipped, since they are empty" in notes


def test_a_tgif_table_from_a_spreadsheet_reads_the_same_or_names_the_line(tmp_path):
    write(tmp_path / "tgif-v1.0.tsv", '"https://example.com/a.gif"\t"a\xa0cafe\u0301"\tchecked\r\n\t\r\n')
    assert read_collection(tmp_path, "tgif").captions.to_numpy().tolist() == [["a", "a caf\xe9"]]
    write(tmp_path / "tgif-v1.0.tsv", "a cat\thttps://example.com/a.gif\n")
    with pytest.raises(InputError, match="line 1: expected an address, a tab and a sentence"):
        read_collection(tmp_path, "tgif")


def test_conceptual_captions_find_their_images_by_row(tmp_path):
    write(tmp_path / "train.tsv", "a dog\thttp://example.com/a\na cat\thttp://example.com/b\n")
    write(tmp_path / "images/00000/000000001.jpg", "")
    collection = read_collection(tmp_path / "train.tsv", "conceptual")
    assert collection.captions["text"][collection.videos.found()].tolist() == ["a cat"]


@pytest.mark.parametrize("before", ["", "a dog\thttp://example.com/a\n"])
def test_a_blank_line_that_would_shift_conceptual_captions_images_is_refused(tmp_path, before):
    write(tmp_path / "train.tsv", f"{before}\na cat\thttp://example.com/b\n")
    with pytest.raises(InputError, match=f"line {2 if before else 1}: is blank"):
        read_collection(tmp_path / "train.tsv", "conceptual")


def test_conceptual_captions_may_end_in_blank_lines_but_not_be_empty(tmp_path):
    write(tmp_path / "train.tsv", "a dog\thttp://example.com/a\n\n\t\n")
    assert read_collection(tmp_path / "train.tsv", "conceptual").captions.to_numpy().tolist() == [["0", "a dog"]]
    write(tmp_path / "train.tsv", "\n")
    with pytest.raises(InputError, match="holds no captions"):
        read_collection(tmp_path / "train.tsv", "conceptual")


@pytest.mark.parametrize(
    ("cell", "sentence"),
    [('"a ""tall""\tman"', 'a "tall" man'), ('"stop" he says', '"stop" he says'), ('" a lone quote', '" a lone quote')],
)
def test_a_quote_counts_only_around_a_whole_sentence_and_keeps_its_tab(tmp_path, cell, sentence):
    write(tmp_path / "tgif-v1.0.tsv", f"https://example.com/a.gif\t{cell}\n")
    write(tmp_path / "train.tsv", f'{cell}\t"https://example.com/a.gif"\n')
    assert read_collection(tmp_path, "tgif").captions["text"].tolist() == [sentence]
    assert read_collection(tmp_path / "train.tsv", "conceptual").captions["text"].tolist() == [sentence]


def test_the_real_collections_and_writing_one_in_the_authors_layout(shared_data, tmp_path):
    parts = [read_collection(shared_data / "msrvtt", "msrvtt", part) for part in ("train", "val", "test")]
    assert [(part.videos.found().sum(), len(part.captions)) for part in parts] == [(n, 20 * n) for n in (750, 50, 200)]
    msvd = read_collection(shared_data / "msvd/msvdval", "visualsearch")
    assert (len(msvd.ids), len(msvd.captions)) == (100, 4291)
    write_visualsearch(tmp_path, parts[1])
    assert read_collection(tmp_path, "visualsearch").captions["video"].equals(parts[1].captions["video"])
    with pytest.raises(InputError, match="in the way"):
        write_visualsearch(tmp_path, parts[2])


@pytest.mark.parametrize("name", ["store", "vectors.txt", "vectors.bin"])
def test_given_word_vectors_in_each_format(tmp_path, name):
    if name == "store":
        authors_store(tmp_path / name, ids="cat zebra dog")
    else:
        vectors = KeyedVectors(2)
        vectors.add_vectors(["cat", "zebra", "dog"], VALUES)
        vectors.save_word2vec_format(tmp_path / name, binary=name.endswith("bin"))
    settings = WordSettings(least_count=2, keep=1)
    lexicon = build_lexicon(["A dog's DOG.", "a bird"], settings, with_vectors=True, given=tmp_path / name, seed=0)
    assert (lexicon.frequent, lexicon.embedded) == (["a", "dog"], ["cat", "dog"])
    assert lexicon.vectors.tolist() == [[0, 1], [4, 5]]
