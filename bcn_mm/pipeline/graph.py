"""`dvc.yaml`, written from the stages' declarations."""

import io
import os
import re
import shutil
from itertools import count
from pathlib import Path

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.pipeline.key_files import KEYS
from bcn_mm.pipeline.receipts import RECEIPTS
from bcn_mm.pipeline.stages import Declaration
from bcn_mm.study.params import Params
from bcn_mm.study.stages import declarations_of

GRAPH_FILE, KEYS_STAGE, RUN_COMMAND = "dvc.yaml", "keys", "bcn-mm stage run"
_HEADER = (
    "# Written by `bcn-mm graph` from the stages' declarations. Stages that you add here are kept.\n"
    "# `params.yaml` beside this file says which profile it runs.\n"
)
_PLACES = {name: f"${{root}}/{name}/${{profile}}" for name in ("data", "work", "reports")}
_CURVES = "${root}/reports/${profile}/export/curves.csv"
_PLOTS = [
    "${root}/reports/${profile}/figures",
    {"${profile} RSS": {"x": "iteration", "y": {_CURVES: ["rss_query", "rss_text"]}}},
    {"${profile} firing rates": {"x": "iteration", "y": {_CURVES: ["t2q", "q2t"]}}},
]
# DVC merges this with the parameters, so a file without these keys has none.
_DEFAULTS: dict[str, object] = {"features": {}, "models": {}, "sweeps": {}}
_OUR_COMMAND = re.compile(rf"^(bcn-mm stage keys|{RUN_COMMAND} '[^']*')$")
_FIRST_RELEASE_COMMAND = re.compile("bcn-mm stage ")
_COMMENT = re.compile(r"(^|\s)#")

Entry = dict[str, object]


def write_graph(params: Params, path: Path) -> bool:
    """Returns whether the file changed. One with comments, or written by hand, is kept beside it as `dvc.yaml.old`."""
    present = path.read_text(encoding="utf-8") if path.exists() else None
    text = graph_text(params, path)
    has_comments = present not in (None, text) and _COMMENT.search(str(present).removeprefix(_HEADER))
    if has_comments or (present is not None and KEYS_STAGE not in _load(path).get("stages", {})):
        names = (path.with_name(f"{path.name}.old{number or ''}") for number in count())
        shutil.copyfile(path, next(name for name in names if not os.path.lexists(name)))
    if text != present:
        write_text(path, text)
    return text != present


def graph_text(params: Params, path: Path) -> str:
    """The declared stages, with all else that the file at `path` holds."""
    present = _load(path) if path.exists() else {}
    declared, stages = _entries(params), present.get("stages", {})
    ours = _OUR_COMMAND if KEYS_STAGE in stages else _FIRST_RELEASE_COMMAND
    own = {name: entry for name, entry in stages.items() if not ours.search(str(_body(entry).get("cmd")))}
    for name in declared.keys() & stages.keys():
        if _body(stages[name]).get("frozen"):
            _body(declared[name])["frozen"] = True
    for name in own.keys() & declared.keys():
        raise InputError.at(path, f"has a stage {name} of your own, and one of that name is declared; rename yours")
    variables = [_DEFAULTS, *(one for one in present.get("vars", []) if one != _DEFAULTS)]
    graph = {"vars": variables, "stages": {**declared, **own}, "plots": present.get("plots", _PLOTS)}
    graph |= {name: value for name, value in present.items() if name not in graph}
    writer, text = YAML(), io.StringIO()
    writer.width = 200
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump(graph, text)
    return _HEADER + text.getvalue()


def check_graph(params: Params, path: Path) -> None:
    if not path.is_file():
        raise InputError.at(path, "no such file; `bcn-mm graph` writes it, and `bcn-mm init` makes a whole study")
    present = _load(path).get("stages", {})
    for name, entry in _entries(params).items():
        if _unfrozen(present.get(name, {})) != entry:
            raise InputError.at(path, f"does not have the stage {name} as it is declared; run `bcn-mm graph`")


def _entries(params: Params) -> dict[str, Entry]:
    keys = {
        "cmd": "bcn-mm stage keys",
        "always_changed": True,
        "params": [{"params.yaml": None}],
        "outs": [_output(_translate(KEYS, {}), cached=False)],
    }
    return {KEYS_STAGE: keys, **{stage.name: _entry(stage) for stage in declarations_of(params)}}


def _entry(stage: Declaration) -> Entry:
    axes = {axis: f"${{{over}}}" if isinstance(over, str) else list(over) for axis, over in stage.each.items()}
    names = _axis_names(stage)

    def paths(*templates: str) -> list[str]:
        return [_translate(template, names).rstrip("/") for template in templates]

    outputs = [_output(path, cached=stage.cached) for path in paths(*stage.outputs)]
    outputs += [_output(path, cached=False) for path in paths(f"{RECEIPTS}/{stage.stage_name}.json")]
    body: Entry = {
        "cmd": f"{RUN_COMMAND} '{_translate(stage.stage_name, names)}'",
        "deps": paths(f"{KEYS}/{stage.stage_name}.json", *stage.inputs),
        "outs": outputs,
    }
    if stage.metrics:
        body["metrics"] = [_output(path, cached=False) for path in paths(*stage.metrics)]
    if "entry" in names:
        return {"foreach": next(iter(axes.values())), "do": body}
    return {"matrix": axes, **body} if axes else body


def _axis_names(stage: Declaration) -> dict[str, str]:
    """DVC's matrix gives a mapping's keys only, so a stage that reads the entry itself needs `foreach`."""
    if any("{entry" in template for template in (*stage.inputs, *stage.outputs)):
        return {next(iter(stage.each)): "key", "entry": "item"}
    return {axis: f"item.{axis}" for axis in stage.each}


def _translate(template: str, names: dict[str, str]) -> str:
    """`{work}/seed{seed}` -> `${root}/work/${profile}/seed${item.seed}`."""

    def in_dvc_terms(field: re.Match[str]) -> str:
        name, rest = field.groups()
        return _PLACES.get(name) or f"${{{names.get(name, name)}{rest}}}"

    return re.sub(r"\{(\w+)([\w.]*)\}", in_dvc_terms, template)


def _output(path: str, *, cached: bool) -> Entry:
    # Persistent, since a cell redoes only those of its jobs that are due.
    options = CommentedMap({"persist": True} if cached else {"cache": False, "persist": True})
    options.fa.set_flow_style()
    return {path: options}


def _body(entry: Entry) -> Entry:
    repeated = entry.get("do")
    return repeated if isinstance(repeated, dict) else entry


def _unfrozen(entry: Entry) -> Entry:
    return {
        name: _unfrozen(value) if isinstance(value, dict) else value
        for name, value in entry.items()
        if name != "frozen"
    }


def _load(path: Path) -> CommentedMap:
    try:
        return YAML(typ="safe").load(path) or CommentedMap()
    except YAMLError as error:
        raise InputError.at(path, " ".join(str(error).split())) from error
