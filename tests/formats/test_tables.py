"""Corpus tables from spreadsheets and data frames, and the limits on all tables."""

import datetime

import openpyxl
import pandas as pd
import pytest

from bcn_mm.core import limits
from bcn_mm.core.errors import InputError
from bcn_mm.corpus.vocabulary import merge_queries
from bcn_mm.formats import read_dataset

CSV = "video,query,title,start\n7,NA,null,0.1\n007,1984,=1+1,\nc.mp4,NA,,12\n"
ROWS = [[7, "NA", "null", 0.1], ["007", 1984, "=1+1", None], ["c.mp4", "NA", None, 12]]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def assert_reads_as_the_csv(path):
    (clean := path.with_name("clean.csv")).write_text(CSV)
    table, expected = read_dataset(path.parent, "corpus"), read_dataset(clean, "corpus")
    assert (table.classes, table.clips["title"].tolist()) == (["1984", "NA"], ["null", "=1+1", ""])
    pd.testing.assert_frame_equal(table.clips, expected.clips)


def test_a_workbook_reads_as_the_csv_does(tmp_path):
    header = [" Video", "QUERY", "Title", "start", "uploaded"]
    rows = [["My corpus"], [], header, [*ROWS[0], datetime.date(2020, 1, 2)], [], *ROWS[1:]]
    assert_reads_as_the_csv(workbook(tmp_path / "corpus.xlsx", [["Notes"]], rows))


def test_parquet_reads_as_the_csv_does(tmp_path):
    table = pd.DataFrame({"Video": ["7", "007", "c.mp4"], "query": pd.Categorical(["NA", "1984", "NA"])})
    table = table.assign(
        title=["null", "=1+1", None], start=pd.Series([0.1, None, 12], dtype="float32"), tags=[[1]] * 3
    )
    table.to_parquet(tmp_path / "corpus.parquet")
    assert_reads_as_the_csv(tmp_path / "corpus.parquet")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["b", "q", datetime.date(2020, 1, 2)], "line 3: title is the datetime 2020-01-02"),
        (["b", "q", "t", datetime.time(0, 12)], "line 3: start is the time 00:12"),
        (["#NAME?", "q", "t"], "line 3: video is the error #NAME"),
        (["a", "q", "t"], "line 3: this clip is already listed"),
        (["b", "q", "t" * 10_001], "line 3: .* limit of 10,000 characters"),
    ],
)
def test_a_faulty_workbook_is_refused_with_its_row(tmp_path, row, message):
    path = workbook(tmp_path / "t.xlsx", [["video", "query", "title", "start"], ["a", "q", "t"], row])
    with pytest.raises(InputError, match=f"t.xlsx, {message}"):
        read_dataset(path, "corpus")


def test_two_tables_in_one_workbook_are_ambiguous(tmp_path):
    table = [["video", "query", "title"], ["a", "q", "t"]]
    with pytest.raises(InputError, match="sheets 'Sheet1' and 'Sheet2'"):
        read_dataset(workbook(tmp_path / "t.xlsx", table, table), "corpus")


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, name):
    (tmp_path / name).write_text(CSV)
    with pytest.raises(InputError, match=f"{name}: not a whole"):
        read_dataset(tmp_path / name, "corpus")


def test_queries_come_from_a_workbook_too(tmp_path):
    path = workbook(tmp_path / "words.xlsx", [["Word"], ["kite"], [1984]])
    assert merge_queries([path])["query"].tolist() == ["kite", "1984"]


@pytest.mark.parametrize("length", [10_001, 200_000])
def test_a_title_above_the_limit_is_refused(tmp_path, length):
    (tmp_path / "t.csv").write_text(f"video,query,title\na,q,{'t' * 10_000}\nb,q,{'t' * length}\n")
    with pytest.raises(InputError, match=r"line 3: .* limit of 10,000 characters"):
        read_dataset(tmp_path / "t.csv", "corpus")


@pytest.mark.parametrize(("name", "format"), [("t.csv", "corpus"), ("t_video.csv", "yovo"), ("t.txt", "list")])
def test_a_table_above_the_limit_is_refused_unread(tmp_path, name, format):
    with (tmp_path / name).open("wb") as sparse:
        sparse.truncate(8 * 10**9 + 1)
    with pytest.raises(InputError, match="limit of 8 GB"):
        read_dataset(tmp_path / name, format)
    (tmp_path / name).unlink()


def test_a_compressed_table_is_measured_by_its_content(tmp_path, monkeypatch):
    table = pd.DataFrame({"video": map(str, range(50)), "query": "q", "title": "t" * 5000})
    table.to_parquet(tmp_path / "t.parquet")
    table.to_excel(tmp_path / "t.xlsx")
    assert (tmp_path / "t.xlsx").stat().st_size < 15_000
    for name, limit, value in (("t.parquet", "TABLE_ROWS", 49), ("t.xlsx", "TABLE_BYTES", 15_000)):
        monkeypatch.setattr(limits, limit, value)
        with pytest.raises(InputError, match="above the limit"):
            read_dataset(tmp_path / name, "corpus")
