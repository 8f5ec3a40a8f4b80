import pytest
from support.videos import frame_numbers, write_numbered

from bcn_mm.core.errors import InputError
from bcn_mm.formats import read_dataset

LISTS = {
    "YOVO-3M_video.csv": "-abc,0,1,1\n-abc,2,3.5,1\n007,1,2,0\nnull,0,10,0\n",
    "YOVO-3M_query.txt": "zebra\nNA\n",
    "YOVO-3M_video_id.txt": "007\n-abc\nnull\n",
    "YOVO-3M_video_title.txt": 'one\u2028title, "quoted"\n=1+1\n\n',
    "n_word_video.csv": "new,0,10,0\n007,1,2,1\n",
    "n_word_query.txt": "kite\nZebra\n",
    "n_word_video_id.txt": "new\n007\n",
    "n_word_video_title.txt": "a kite\nagain\n",
}
SAVED = {
    "clean": lambda name, text: text,
    "Windows": lambda name, text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda name, text: text.replace("\n", "\r"),
    "no last newline": lambda name, text: text.removesuffix("\n"),
    "blank lines at the end": lambda name, text: text + "\n\n",
    "spreadsheet": lambda name, text: text.replace(",", " ; ").replace("\n", ";\n") + ";;;" if ".csv" in name else text,
}


def write_lists(folder, changes=(), saved=SAVED["clean"]):
    for name, text in (LISTS | dict(changes)).items():
        (folder / name).write_bytes(saved(name, text).encode())
    return folder


@pytest.mark.parametrize("form", SAVED)
def test_parts_join_with_their_own_query_numbers(tmp_path, form):
    table = read_dataset(write_lists(tmp_path, saved=SAVED[form]), "yovo")
    assert table.classes == ["zebra", "NA", "kite"]
    assert table.clips[["id", "label", "title"]].to_numpy().tolist() == [
        ["-abc_0_1", 1, "=1+1"],
        ["-abc_2_3.5", 1, "=1+1"],
        ["007_1_2", 0, 'one\u2028title, "quoted"'],
        ["null_0_10", 0, ""],
        ["new_0_10", 2, "a kite"],
    ]


def test_one_part_alone(tmp_path):
    summary = read_dataset(write_lists(tmp_path) / "n_word_video.csv", "yovo").summary()
    assert summary == {"classes": 2, "splits": {"train": {"listed": 2, "found": 0}}}


def test_a_clip_comes_from_its_own_file_or_from_the_whole_video(tmp_path):
    write_numbered(tmp_path / "anywhere/deep/-abc.webm", codec="libvpx-vp9")
    write_numbered(tmp_path / "007_000001_000002.MP4", 10)
    table = read_dataset(write_lists(tmp_path), "yovo")
    assert table.count_frames().tolist() == [10, 15, 10, 0, 0]
    assert [frame_numbers(table.clip(row).read([0])) for row in range(3)] == [[0], [20], [0]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("n_word_video.csv", "new,0,10,0\n\n../x,0,10,0\n", "line 3: expected a video id"),
        ("n_word_video.csv", "new,0,10,0\n#NAME?,0,10,0\n", "line 2: expected a video id"),
        ("n_word_video.csv", "new,10,10,0\n", "line 1: end is not after start"),
        ("n_word_video.csv", "new,0,10,0\nnew,0,10,9\n", "line 2: n_word_query.txt has no query"),
        ("n_word_video.csv", "\n", "empty"),
        ("n_word_video_title.txt", "again\n", "has 1 lines, but n_word_video_id.txt has 2"),
        ("n_word_video_title.txt", "a\nkite\nagain\n", "has 3 lines"),
    ],
)
def test_a_mistake_names_its_file_and_line(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_dataset(write_lists(tmp_path, {name: text}), "yovo")


def test_a_video_without_a_title_is_counted_aloud(tmp_path, capsys):
    table = read_dataset(write_lists(tmp_path, {"n_word_video_id.txt": "other\n007\n"}), "yovo")
    assert table.clips["title"].iat[-1] == ""
    assert "1 clips' videos are not in n_word_video_id.txt" in capsys.readouterr().err
