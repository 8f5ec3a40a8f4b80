"""TRECVID ad-hoc search files: topics, judgments, and runs as text or XML."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.formats.text_files import numbered_lines, plain_sentence

MOST_SHOTS = 1000
# Judgments and text runs put this before the number that topic files and XML use.
TOPIC_PREFIX = "1"
XML_ROOT, XML_RUN, XML_TOPIC = "videoAdhocSearchResults", "videoAdhocSearchRunResult", "videoAdhocSearchTopicResult"
DTD = "https://www-nlpir.nist.gov/projects/tv2020/dtds/videoAdhocSearchResults.dtd"
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Run = dict[str, list[tuple[str, float]]]  # by topic: each line's shot and score


class Judgment(NamedTuple):
    stratum: str
    relevance: int  # -1 if pooled but not drawn for judging


def read_topics(path: Path) -> dict[str, str]:
    """Keyed as the judgments are."""
    topics: dict[str, str] = {}
    for line, text in numbered_lines(path):
        number, *query = text.split(maxsplit=1)
        if not (number.isascii() and number.isdigit() and query):
            raise InputError.at(path, f"expected a topic's number and its query, found {text!r}", line)
        if TOPIC_PREFIX + number in topics:
            raise InputError.at(path, f"topic {number} is there twice", line)
        topics[TOPIC_PREFIX + number] = plain_sentence(query[0])
    return topics


def read_qrels(path: Path) -> dict[str, dict[str, Judgment]]:
    qrels: dict[str, dict[str, Judgment]] = {}
    for line, (topic, _, shot, stratum, judgment) in _fields(path, "topic", "0", "shot", "stratum", "judgment"):
        relevance, shots = _number(path, judgment, line), qrels.setdefault(topic, {})
        if not relevance.is_integer():
            raise InputError.at(path, f"a judgment is a whole number, not {judgment!r}", line)
        if shot in shots:
            raise InputError.at(path, f"{shot} is judged twice for topic {topic}", line)
        shots[shot] = Judgment(stratum, int(relevance))
    return qrels


def read_run(path: Path) -> Run:
    if path.suffix.lower() == ".xml":
        return _read_xml(path)
    run: Run = {}
    for line, (topic, _, shot, _, score, _) in _fields(path, "topic", "0", "shot", "rank", "score", "tag"):
        run.setdefault(topic, []).append((shot, _number(path, score, line)))
    return run


def write_run(path: Path, run: Run, *, tag: str, attributes: Mapping[str, str] | None = None, seconds: int = 0) -> None:
    """Shots are listed best first. `attributes` replace those of the XML's run element."""
    if path.suffix.lower() == ".xml":
        text = _xml(run, {"desc": tag, **(attributes or {})}, seconds)
        if unfit := NOT_IN_XML.search(text):
            raise InputError.at(path, f"XML cannot hold the character {unfit[0]!r}, which an id or the team has")
        return write_text(path, text)
    if spaced := [
        name for name in (tag, *(shot for shots in run.values() for shot, _ in shots)) if len(name.split()) != 1
    ]:
        raise InputError.at(path, f"a text run cannot hold a name with a space, such as {spaced[0]!r}; write .xml")
    lines = (
        f"{topic} 0 {shot} {rank} {score!r} {tag}\n"
        for topic, shots in run.items()
        for rank, (shot, score) in enumerate(shots, 1)
    )
    write_text(path, "".join(lines))


def _fields(path: Path, *names: str) -> Iterator[tuple[int, list[str]]]:
    for line, text in numbered_lines(path):
        if len(fields := text.split()) != len(names):
            raise InputError.at(path, f"expected {len(names)} fields ({', '.join(names)}), found {len(fields)}", line)
        yield line, fields


def _number(path: Path, text: str, line: int | None) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError.at(path, f"expected a number, found {text!r}", line)


def _read_xml(path: Path) -> Run:
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise InputError.at(path, f"not valid XML ({error})") from error
    run: Run = {}
    for topic in root.iter(XML_TOPIC):
        number = topic.get("tNum", "").strip()
        items = [(item.get("shotId", "").strip(), item.get("seqNum", "")) for item in topic.iter("item")]
        if not number or TOPIC_PREFIX + number in run or not all(shot for shot, _ in items):
            raise InputError.at(path, f"topic {number!r} lacks a tNum or a shotId, or is there twice")
        # XML has ranks and no scores.
        run[TOPIC_PREFIX + number] = [(shot, 10_000 - _number(path, rank, None)) for shot, rank in items]
    if not run:
        raise InputError.at(path, f"has no {XML_TOPIC} element")
    return run


def _xml(run: Run, attributes: Mapping[str, str], seconds: int) -> str:
    root = ElementTree.Element(XML_ROOT)
    usual = {"trType": "D", "class": "F", "task": "M", "novelty": "C", "pid": "bcn_mm", "priority": "1"}
    result = ElementTree.SubElement(root, XML_RUN, {**usual, **attributes})
    for topic, shots in run.items():
        listed = ElementTree.SubElement(
            result, XML_TOPIC, tNum=topic.removeprefix(TOPIC_PREFIX), elapsedTime=str(seconds)
        )
        for rank, (shot, _) in enumerate(shots[:MOST_SHOTS], 1):
            ElementTree.SubElement(listed, "item", seqNum=str(rank), shotId=shot)
    ElementTree.indent(root)
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {XML_ROOT} SYSTEM "{DTD}">\n'
    return head + ElementTree.tostring(root, "unicode") + "\n"
