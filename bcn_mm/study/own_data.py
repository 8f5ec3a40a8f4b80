"""A study of a user's own clips, with parameters that fit them."""

import io
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.revisions import pinned
from bcn_mm.encoders.notation import located_model, parse_model
from bcn_mm.evaluation.division import divide, most_folds, scored_side, sources_of_classes, testable_rows
from bcn_mm.formats import ClipTable
from bcn_mm.formats.groups import with_groups
from bcn_mm.formats.own import format_of, read_labelled, require_files
from bcn_mm.frozen.recipe import recipe_for
from bcn_mm.pipeline.graph import GRAPH_FILE
from bcn_mm.study.create import create_study, template_files
from bcn_mm.study.graph import write_graph
from bcn_mm.study.params import load_params

PARAMS_FILE = "params.yaml"
_TEMPLATE = Path(__file__).with_name("own_params.yaml")
_DATA_LINK = Path("data", "own")
_FOLDS = 3
_FEWEST_SOURCES_TO_FIT = 4  # in each of two classes, so that a fold leaves two to train on
_MOST_EXACT_CLIPS = 100_000


@dataclass(frozen=True)
class OwnStudy:
    """What `create_own_study` found and chose. `folds` is 1 for the data's own split, whose `side` is scored."""

    listed: int
    found: int
    classes: int
    titles: bool
    folds: int
    kept: list[str]
    side: str | None


def create_own_study(folder: Path, data: Path, format: str | None, model: str, views: int | None) -> OwnStudy:
    """`data` is linked, and never changed. `model` is the trunk."""
    table = read_labelled(data, format)
    require_files(table)
    if not table.found().any():
        raise InputError.at(data, f"all {len(table):,} listed videos are missing, such as {table.segment(0).path}")
    found = table.take(np.flatnonzero(table.found()))
    present = with_groups(found.with_one_label(by_content=True))
    if side := scored_side(present):
        folds, trained = 1, present.take(divide(present, 1).rows("train"))
    else:
        folds, trained = most_folds(present.take(testable_rows(present)), _FOLDS), present
    titles = present.has_titles

    reader = YAML()
    reader.width = 200
    values = reader.load(_TEMPLATE)
    _set_data(values, _source(data, format, table, found), _trunk(model, folder), views)
    _set_training(values, trained, titles)
    values["frozen"]["folds"] = folds
    reader.dump(values, text := io.StringIO())

    _check_room(folder, data, text.getvalue())
    write_text(folder / PARAMS_FILE, text.getvalue())
    write_graph(load_params(folder / PARAMS_FILE), folder)
    _link(folder / _DATA_LINK, data if data.is_dir() else data.parent)
    kept = [name for name in create_study(folder) if name not in (PARAMS_FILE, GRAPH_FILE)]
    return OwnStudy(len(table), len(found), present.clips["label"].nunique(), titles, folds, kept, side)


def _source(data: Path, format: str | None, table: ClipTable, found: ClipTable) -> dict[str, object]:
    source: dict[str, object] = {"path": "." if data.is_dir() else data.name, "format": format_of(data, format)}
    labels = np.unique(found.clips["label"])
    if len(labels) < len(table.classes):
        source["classes"] = [table.classes[label] for label in labels]
    return source


def _trunk(model: str, folder: Path) -> str:
    """With its files as seen from the study, or at the commit that its hub name leads to now."""
    spec = parse_model(model)
    if spec.hub_names:
        return pinned(model)
    for file in spec.files:
        if not file.exists():
            raise InputError.at(file, "no such file or folder")
    return located_model(model, Path.cwd(), seen_from=folder)


def _set_data(values: CommentedMap, source: dict[str, object], trunk: str, views: int | None) -> None:
    # One object, so that the file states it once and refers to it twice.
    shared = CommentedMap(source)
    shared.yaml_set_anchor("clips")
    values["features"]["trunk"] = {"model": trunk, "views": views, "sources": [shared]}
    values["corpora"]["own"]["source"] = values["benchmarks"]["labels"]["source"] = shared


def _set_training(values: CommentedMap, clips: ClipTable, titles: bool) -> None:
    values["recipe"] = recipe_for(len(clips))
    if (sources_of_classes(clips) >= _FEWEST_SOURCES_TO_FIT).sum() < 2:
        values["frozen"]["learners"].remove("fit")
        values["claims"].remove("own_fit")
    if len(clips) > _MOST_EXACT_CLIPS:
        values["calibration"]["store"] = "bounded"
    if not titles:
        values["methods"].update(from_scratch=["untrained", "qs"], first_stage="qs", second_stage=[])
        values["claims"].remove("own_titles")


def _check_room(folder: Path, data: Path, text: str) -> None:
    link, present = folder / _DATA_LINK, folder / PARAMS_FILE
    if data.is_dir() and link.parent.resolve().is_relative_to(data.resolve()):
        raise InputError.at(folder, f"would put its own files among the clips of {data}; choose a folder beside that")
    harmless = (text.encode(), dict(template_files())[PARAMS_FILE].read_bytes())
    if present.exists() and present.read_bytes() not in harmless:
        raise InputError.at(present, "is there already, and is not replaced; delete it or choose a new folder")
    target = (data if data.is_dir() else data.parent).resolve()
    # Only the link of a study that is made again, after its clips have moved, is ours.
    is_ours = link.is_symlink() and present.exists() and present.read_bytes() == text.encode()
    if os.path.lexists(link) and not is_ours and link.resolve() != target:
        raise InputError.at(link, "is in the way; the study keeps its link to the clips there")


def _link(link: Path, target: Path) -> None:
    if link.resolve() != target.resolve():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.realpath(target), target_is_directory=True)
