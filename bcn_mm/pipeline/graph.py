"""`dvc.yaml`, written from the declarations. DVC orders the stages by it, and keys alone decide which of them run.

`dvc.lock` has to be in git, so it must hold no digest that follows the code or the machine. Of a stage's real files DVC
therefore sees only the reports. Every path also has a stand-in under `order/`, which never changes and gives the order.
Every stage leaves a mark under `done/`. The first stage, `keys`, removes the marks of those that are due.
"""

import io
import os
import re
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.pipeline.stages import Declaration, Profile, Stage

GRAPH_FILE, KEYS_STAGE, RUN_COMMAND, EMPTY = "dvc.yaml", "keys", "bcn-mm stage run", ".empty"
_ORDER, _DONE = "{work}/order", "{work}/done"
_HEADER = (
    "# Written by `bcn-mm graph` from the stages' declarations. Stages that you add here are kept.\n"
    "# `params.yaml` beside this file says which profile it runs.\n"
)
_PLACES = {name: f"${{root}}/{name}/${{profile}}" for name in ("data", "work", "reports")}
_IN_A_PLACE = re.compile(r"^\{(root|data|work|reports)\}")
_OUR_COMMAND = re.compile(rf"^(bcn-mm stage keys|{RUN_COMMAND} '[^']*')$")
_FIRST_RELEASE_COMMAND = re.compile("bcn-mm stage ")
_COMMENT = re.compile(r"(^|\s)#")

Entry = dict[str, object]


class GraphFile:
    """The file as it is now, beside the declarations that it should hold.

    DVC can order a stage that the user wrote into it only by real paths. So if that has any, ours name them all.
    """

    def __init__(self, path: Path, declarations: Sequence[Declaration]) -> None:
        self.path, self.declarations = path, declarations
        self.present = _load(path) if path.exists() else {}
        self.entries = self.present.get("stages", {})
        ours = _OUR_COMMAND if KEYS_STAGE in self.entries else _FIRST_RELEASE_COMMAND
        self.foreign = {name: one for name, one in self.entries.items() if not ours.search(str(_body(one).get("cmd")))}
        self.frozen = {name for name, one in self.entries.items() if _body(one).get("frozen")}

    def write(self, defaults: Entry, plots: list[object]) -> bool:
        """Returns whether it changed. One with comments, or written by hand, is kept beside it as `dvc.yaml.old`."""
        present = self.path.read_text(encoding="utf-8") if self.path.exists() else None
        text = self.text(defaults, plots)
        if present == text:
            return False
        if present is not None and (_COMMENT.search(present.removeprefix(_HEADER)) or KEYS_STAGE not in self.entries):
            names = (self.path.with_name(f"{self.path.name}.old{number or ''}") for number in count())
            shutil.copyfile(self.path, next(name for name in names if not os.path.lexists(name)))
        write_text(self.path, text)
        return True

    def text(self, defaults: Entry, plots: list[object]) -> str:
        """The declared stages, with all else that the file holds. `defaults` are for parameters that may be absent."""
        names_paths = any(_body(entry).keys() & {"deps", "outs", "metrics", "plots"} for entry in self.foreign.values())
        declared = self._declared(real_paths=names_paths)
        for name in self.foreign.keys() & declared.keys():
            raise InputError.at(self.path, f"has a stage {name} of your own, and one is declared too; rename yours")
        for name in self.frozen & declared.keys():
            _body(declared[name])["frozen"] = True
        # An earlier release wrote fewer defaults.
        own = (one for one in self.present.get("vars", []) if not isinstance(one, dict) or defaults | one != defaults)
        variables = [defaults, *own]
        graph = {"vars": variables, "params": ["params.yaml"], "stages": declared | self.foreign, "plots": plots}
        graph |= {name: value for name, value in self.present.items() if name not in ("vars", "stages")}
        writer, text = YAML(), io.StringIO()
        writer.width = 200
        writer.indent(mapping=2, sequence=4, offset=2)
        writer.dump(graph, text)
        return _HEADER + text.getvalue()

    def check(self) -> None:
        if not self.path.is_file():
            raise InputError.at(self.path, "no such file; `bcn-mm graph` writes it, and `bcn-mm init` a whole study")
        if not self.has_real_paths and (name := self._first_unlike(real_paths=False)):
            raise InputError.at(self.path, f"does not have the stage {name} as it is declared; run `bcn-mm graph`")

    @cached_property
    def has_real_paths(self) -> bool:
        return self._first_unlike(real_paths=True) is None

    def _first_unlike(self, *, real_paths: bool) -> str | None:
        declared = self._declared(real_paths=real_paths)
        return next((name for name, entry in declared.items() if _unfrozen(self.entries.get(name, {})) != entry), None)

    def _declared(self, *, real_paths: bool) -> dict[str, Entry]:
        first = _output(_translate(f"{_ORDER}/{KEYS_STAGE}", {}))
        keys: Entry = {"cmd": "bcn-mm stage keys", "always_changed": True, "outs": [first]}
        return {KEYS_STAGE: keys, **{one.name: _entry(one, real_paths=real_paths) for one in self.declarations}}


def done_mark(stage: Stage) -> Path:
    return Path(stage.fill(_DONE), stage.name)


def mark_done(stage: Stage) -> None:
    if not done_mark(stage).exists():
        write_text(done_mark(stage), "done\n")


def lay_out_for_dvc(params: Profile, stages: Collection[Stage], *, real_paths: bool) -> None:
    """Every folder that DVC expects, also one that no stage of this profile writes to, and no stand-in besides."""
    order = Path(_ORDER.format(work=params.work))
    wanted = {order / KEYS_STAGE}
    for stage in stages:
        declared = stage.declared
        templates = (*declared.inputs, *declared.outputs, *declared.metrics, *declared.optional)
        wanted |= {Path(stage.fill(_stand_in(template))) for template in templates if _IN_A_PLACE.match(template)}
        for folder in stage.input_folders if real_paths else ():
            folder.mkdir(parents=True, exist_ok=True)
            mark_if_empty(folder)
    present = {mark.parent for mark in order.rglob(EMPTY)}
    for folder in present - wanted:
        (folder / EMPTY).unlink()
        with suppress(OSError):
            folder.rmdir()
    for folder in wanted - present:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / EMPTY).touch()


def mark_if_empty(folder: Path) -> None:
    """DVC warns of every empty folder. A hidden file is no part of our own digests."""
    if not any(folder.iterdir()):
        (folder / EMPTY).touch()


def _entry(declared: Declaration, *, real_paths: bool) -> Entry:
    axes = {axis: f"${{{over}}}" if isinstance(over, str) else list(over) for axis, over in declared.each.items()}
    names = _axis_names(declared)

    def paths(*templates: str) -> list[str]:
        return list(dict.fromkeys(_translate(template, names).rstrip("/") for template in templates))

    seen_inputs = declared.inputs if real_paths else ()
    seen_outputs = [one for one in declared.outputs if real_paths or one.startswith("{reports}")]
    optional = filter(_IN_A_PLACE.match, declared.optional)
    stand_ins = map(_stand_in, (*declared.outputs, *filter(_IN_A_PLACE.match, declared.metrics), *optional))
    body: Entry = {
        "cmd": f"{RUN_COMMAND} '{_translate(declared.stage_name, names)}'",
        "deps": paths(f"{_ORDER}/{KEYS_STAGE}", *map(_stand_in, declared.inputs), *seen_inputs),
        "outs": list(map(_output, paths(f"{_DONE}/{declared.stage_name}", *stand_ins, *seen_outputs))),
    }
    if declared.metrics:
        body["metrics"] = list(map(_output, paths(*declared.metrics)))
    if "entry" in names:
        return {"foreach": next(iter(axes.values())), "do": body}
    return {"matrix": axes, **body} if axes else body


def _stand_in(template: str) -> str:
    """`{work}/packs/` -> `{work}/order/work/{profile}/packs/`. A path outside the study stands for itself.

    They mirror the study's folder, so that a path has the same stand-in when the parameters give it from `{root}`.
    """
    return _IN_A_PLACE.sub(lambda place: _ORDER if place[1] == "root" else f"{_ORDER}/{place[1]}/{{profile}}", template)


def _axis_names(declared: Declaration) -> dict[str, str]:
    """DVC's matrix gives a mapping's keys only, so a stage that reads the entry itself needs `foreach`."""
    if any("{entry" in template for template in (*declared.inputs, *declared.outputs)):
        return {next(iter(declared.each)): "key", "entry": "item"}
    return {axis: f"item.{axis}" for axis in declared.each}


def _translate(template: str, names: dict[str, str]) -> str:
    """`{work}/seed{seed}` -> `${root}/work/${profile}/seed${item.seed}`."""

    def in_dvc_terms(field: re.Match[str]) -> str:
        name, rest = field.groups()
        return _PLACES.get(name) or f"${{{names.get(name, name)}{rest}}}"

    return re.sub(r"\{(\w+)([\w.]*)\}", in_dvc_terms, template)


def _output(path: str) -> Entry:
    # Persistent, since a stage redoes only those of its jobs that are due.
    options = CommentedMap({"cache": False, "persist": True})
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
