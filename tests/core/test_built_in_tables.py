"""The tables of built-in readers and protocols, held against the source's text. Nothing in them is imported."""

import ast
import re
from pathlib import Path

import pytest
from support import REPOSITORY

from bcn_mm.core.code import digest_code
from bcn_mm.evaluation.protocols import PROTOCOLS
from bcn_mm.formats import READERS
from bcn_mm.formats.captions import CAPTION_READERS


def built_in(registry):
    return {name: entry for name, entry in registry.items() if isinstance(entry, str)}


def definitions(folder, kind):
    for path in Path(REPOSITORY, "bcn_mm", folder).glob("[!_]*.py"):
        module = ".".join(path.relative_to(REPOSITORY).with_suffix("").parts)
        nodes = (node for node in ast.parse(path.read_text()).body if isinstance(node, kind))
        yield from ((f"{module}:{node.name}", node) for node in nodes)


def readers(arguments, result):
    return {
        place
        for place, node in definitions("formats", ast.FunctionDef)
        if node.name.startswith("read_")
        and re.fullmatch(arguments, ast.unparse(node.args))
        and ast.unparse(node.returns).endswith(result)
    }


def test_every_reader_is_in_its_table():
    without_labels = {"bcn_mm.formats.corpus:read_titles", "bcn_mm.formats.corpus:read_unlabelled"}
    assert set(built_in(READERS).values()) == readers(r"\w+: Path", "Table") - without_labels
    assert set(built_in(CAPTION_READERS).values()) == readers(r"\w+: Path, part: str \| None", "Collection")


def test_every_protocol_is_in_the_table():
    classes = dict(definitions("evaluation/protocols", ast.ClassDef))
    assert set(built_in(PROTOCOLS).values()) <= set(classes)
    assert set(map(PROTOCOLS.module_of, built_in(PROTOCOLS))) == {place.partition(":")[0] for place in classes}


@pytest.mark.parametrize(
    ("registry", "name", "used", "unused"),
    [
        (READERS, "ucf101", "formats.ucf101", "formats.kinetics"),
        (CAPTION_READERS, "msrvtt_1ka", "formats.msrvtt", "formats.kinetics"),
        (PROTOCOLS, "few_shot", "evaluation.protocols.on_features", "evaluation.protocols.finetune"),
    ],
)
def test_a_key_covers_the_entry_that_is_used_and_no_other(registry, name, used, unused):
    code = digest_code([registry.module_of(name)])
    assert f"bcn_mm.{used}" in code and f"bcn_mm.{unused}" not in code
