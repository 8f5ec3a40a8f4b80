import json
from xml.etree import ElementTree

import pytest

from bcn_mm.core.errors import InputError
from bcn_mm.formats.trecvid import read_qrels, read_run, read_topics, write_run
from bcn_mm.retrieval.scoring import score_run

QRELS = "1501 0 a 1 1\r\n1501 0 b 1 0\r\n1501 0 c 1 1\r\n1502 0 a 1 1\r\n"


@pytest.mark.parametrize("case", ["01", "03", "05", "06", "07", "08", "09"])
def test_every_measure_equals_nists(shared_data, case):
    folder = shared_data / "trecvid" / f"case{case}"
    lines = map(str.split, (folder / "expected.txt").read_text().splitlines())
    expected = {(topic, measure): float(value) for measure, topic, value in lines}
    scores = score_run(read_qrels(folder / "qrels.txt"), read_run(folder / "run.txt"))
    flat = {(topic, measure): value for topic, measures in scores.items() for measure, value in measures.items()}
    assert flat == pytest.approx(expected, rel=0, abs=1e-9)


def test_the_real_topic_files(shared_data):
    topics = {path.name[:4]: read_topics(path) for path in (shared_data / "trecvid/topics").iterdir()}
    assert list(topics["tv16"]) == [str(number) for number in range(1501, 1531)]
    assert list(topics["tv23"]) == [str(number) for number in range(1731, 1751)]


def test_with_everything_judged_it_is_average_precision_and_a_lacking_topic_is_warned_of(run, tmp_path):
    (tmp_path / "qrels").write_text(QRELS)
    (tmp_path / "run").write_text("1501 0 a 1 3 x\n1501 0 b 2 2 x\n1501 0 c 3 1 x\n")
    done = run("bcn-mm", "score", "qrels", "run", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["all"]["infAP"] == pytest.approx((1 + 2 / 3) / 2, abs=1e-4)
    assert "lacks the topics 1502" in done.stderr


def test_runs_read_back_from_text_and_xml(tmp_path):
    written = {"1501": [("c", 0.5), ('a<&"', 0.1 + 0.2)], "1502": [("a", -1.0)]}
    write_run(tmp_path / "run.txt", written, tag="mine")
    assert read_run(tmp_path / "run.txt") == written
    write_run(tmp_path / "run.xml", written, tag="mine", attributes={"pid": "a & b"}, seconds=2)
    assert read_run(tmp_path / "run.xml") == {"1501": [("c", 9999), ('a<&"', 9998)], "1502": [("a", 9999)]}
    (result,) = ElementTree.parse(tmp_path / "run.xml").getroot()
    assert (result.get("pid"), result[0].attrib) == ("a & b", {"tNum": "501", "elapsedTime": "2"})


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_qrels, "1501 0 a 1 1\n1501 0 b 1\n", "line 2: expected 5 fields"),
        (read_qrels, "1501 0 a 1 1\n1501 0 a 1 0\n", "line 2: a is judged twice"),
        (read_run, "1501 0 a 1 nan x\n", "line 1: expected a number"),
        (read_topics, "501 a dog\n502\n", "line 2: expected a topic's number and its query"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, reader, text, message):
    (tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match=message):
        reader(tmp_path / "file")


def test_a_run_with_no_judged_topic_is_refused(tmp_path):
    (tmp_path / "qrels").write_text(QRELS)
    with pytest.raises(InputError, match=r"no topic in common \(501 in the run, 1501"):
        score_run(read_qrels(tmp_path / "qrels"), {"501": [("a", 1)]})
