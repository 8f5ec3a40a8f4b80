import pytest
from support.texts import write

from bcn_mm.core.errors import InputError
from bcn_mm.formats import read_dataset
from bcn_mm.formats.corpus import read_titles

CLEAN = 'video,query,title\nv/1.mp4,NA,"Cats, ""dogs"" 🐈"\nv/007,007,null\nv/3.mp4,NA,a\u2028b\n'
SAVED = {
    "clean": CLEAN,
    "bom_crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "header_case": CLEAN.replace("video,query,title", " Video , QUERY,Title "),
    "title_above": "My corpus,,\n\n" + CLEAN,
    "empty_rows": CLEAN.replace("\n", "\n,,\n\n"),
    "backslashes": CLEAN.replace("/", "\\"),
    "spellings": CLEAN.replace("v/3.mp4,NA", "v/3.mp4,n\uff41."),
    "joined": CLEAN.replace("v/3", "video,query,title\nv/3"),
    "semicolons": 'title;video;query\n"Cats, ""dogs"" 🐈";v/1.mp4;NA\nnull;v/007;007\na\u2028b;v/3.mp4;NA\n',
    "tabs": 'video\tquery\ttitle\nv/1.mp4\tNA\tCats, "dogs" 🐈\nv/007\t007\t"null"\nv/3.mp4\tNA\ta\u2028b\n',
}


@pytest.mark.parametrize("form", SAVED)
def test_a_corpus_reads_the_same_however_it_was_saved(tmp_path, form):
    table = read_dataset(write(tmp_path / "corpus.csv", SAVED[form]), "corpus")
    assert table.classes == ["007", "NA"]
    assert table.clips["label"].tolist() == [1, 0, 1]
    assert table.clips["title"].tolist() == ['Cats, "dogs" 🐈', "null", "a\u2028b"]
    assert table.segment(1).path == tmp_path / "v" / "007"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("video,qeury\na,b\n", "missing: query.*'video', 'qeury'"),
        ("", "no header row"),
        ("video,query,title\n", "no rows"),
        ("video,query,title,title\na,b,c,d\n", "line 1: two columns"),
        ("video,query,title\na,b,c\nd,e,Cats, dogs\n", "line 3: 4 cells"),
        ('video,query,title\na,b,"two\nlines"\n\nd,,f\n', "line 5: no query"),
        ('video,query,title\na,b,"open\nd,e,f\n', "line 2: broken quoting"),
        ("video,query,title\na,b,c\na,b,d\n", "line 3: this clip is already listed"),
        ("video;query;title;start\na;b;c;1:05\n", "line 2: start is '1:05'"),
        ("video,query,title,start,end\na,b,c,4,2\n", "line 2: end is not after start"),
    ],
)
def test_a_faulty_corpus_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"corpus.csv.*{message}"):
        read_dataset(write(tmp_path / "corpus.csv", text), "corpus")


def test_another_encoding_is_refused_by_name(tmp_path):
    (tmp_path / "corpus.csv").write_bytes("video,query,title\na,b,café\n".encode("cp1252"))
    with pytest.raises(InputError, match="not UTF-8"):
        read_dataset(tmp_path, "corpus")


def test_an_unquoted_title_may_open_with_a_quote(tmp_path):
    table = read_titles(
        write(tmp_path / "t.tsv", 'query\ttitle\nq\t"Best" day\nq\t12" vinyl\nq\t"never closed\nq\tz\n')
    )
    assert table.clips["title"].tolist() == ['"Best" day', '12" vinyl', '"never closed', "z"]


def test_folders_with_and_without_parts(tmp_path):
    for name in (
        "Train/a b/1.MP4",
        "Train/c/x/2.avi",
        "val/c/3.webm",
        "val/c/._3.webm",
        "val/.DS_Store",
        "val/c/n.txt",
    ):
        write(tmp_path / name, "")
    table = read_dataset(tmp_path, "folders")
    assert table.classes == ["a b", "c"]
    assert table.clips[["id", "label", "split_1"]].values.tolist() == [
        ["Train/a b/1.MP4", 0, "train"],
        ["Train/c/x/2.avi", 1, "train"],
        ["val/c/3.webm", 1, "val"],
    ]
    flat = read_dataset(tmp_path / "Train", "folders")
    assert flat.summary() == {"classes": 2, "splits": {"train": {"listed": 2, "found": 2}}}


def test_a_class_may_be_called_train(tmp_path):
    write(tmp_path / "train/1.mp4", "")
    write(tmp_path / "bus/2.mp4", "")
    assert read_dataset(tmp_path, "folders").classes == ["bus", "train"]


@pytest.fixture
def ucf(tmp_path):
    lists = tmp_path / "ucfTrainTestlist"
    write(lists / "classInd.txt", "1 Archery\r\n2 HandstandPushups\r\n")
    write(lists / "trainlist01.txt", "Archery/v_Archery_g08_c01.avi 1\r\n")
    write(lists / "testlist01.txt", "HandstandPushups/v_HandStandPushups_g01_c02.avi\r\n")
    write(tmp_path / "UCF-101/HandStandPushups/v_HandStandPushups_g01_c02.avi", "")
    return tmp_path


def test_ucf101_labels_test_videos_and_finds_them_whatever_the_case(ucf):
    table = read_dataset(ucf, "ucf101")
    assert table.clips["label"].tolist() == [0, 1]
    assert table.clips["group"].iat[1] == "HandstandPushups/v_HandStandPushups_g01"
    assert table.summary()["splits"] == {"train": {"listed": 1, "found": 0}, "test": {"listed": 1, "found": 1}}
    assert table.summary(split=2)["splits"] == {}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Archery/a.avi 0", "label 0"),
        ("Golf/a.avi 1", "class 'Golf'"),
        ("HandstandPushups/v_HandStandPushups_g01_c02.avi 2", "already in this split's test list"),
    ],
)
def test_a_faulty_ucf101_list_is_refused_with_its_line(ucf, line, message):
    write(ucf / "ucfTrainTestlist/trainlist01.txt", f"\n{line}\n")
    with pytest.raises(InputError, match=f"trainlist01.txt, line 2: .*{message}"):
        read_dataset(ucf, "ucf101")


@pytest.mark.parametrize(("split", "train", "test"), [(1, 9537, 3783), (2, 9586, 3734), (3, 9624, 3696)])
def test_the_official_ucf101_lists(shared_data, split, train, test):
    summary = read_dataset(shared_data / "ucf101", "ucf101").summary(split)
    assert summary["classes"] == 101
    assert [part["listed"] for part in summary["splits"].values()] == [train, test]
    assert sum(part["found"] for part in summary["splits"].values()) == 774


def test_the_real_corpus_and_titles(shared_data):
    summary = read_dataset(shared_data / "msrvtt" / "corpus.csv", "corpus").summary()
    assert summary == {"classes": 20, "splits": {"train": {"listed": 750, "found": 750}}}
    for path in (shared_data / "titles").glob("*.tsv"):
        assert len(read_titles(path)) == path.read_bytes().count(b"\n") - 1
