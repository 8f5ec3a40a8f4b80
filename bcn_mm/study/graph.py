"""A profile's stages as the pipeline takes them, and its `dvc.yaml`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.graph import GRAPH_FILE, GraphFile
from bcn_mm.pipeline.order import Pipeline
from bcn_mm.pipeline.written import adopt
from bcn_mm.study.params import Params
from bcn_mm.study.stages import declarations_of, stages_of

_CURVES = "${root}/reports/${profile}/export/curves.csv"
_PLOTS: list[object] = [
    "${root}/reports/${profile}/figures",
    {"${profile} RSS": {"x": "iteration", "y": {_CURVES: ["rss_query", "rss_text"]}}},
    {"${profile} firing rates": {"x": "iteration", "y": {_CURVES: ["t2q", "q2t"]}}},
]
# DVC merges this with the parameters, so a file without these keys has none.
_DEFAULTS: dict[str, object] = {"features": {}, "models": {}, "public": {}, "sweeps": {}}


def pipeline_of(params: Params, folder: Path, targets: Sequence[str] = ()) -> Pipeline:
    """`folder` holds the profile's `params.yaml` and `dvc.yaml`."""
    return Pipeline(params, GraphFile(folder / GRAPH_FILE, declarations_of(params)), targets)


def write_graph(params: Params, folder: Path) -> bool:
    """Returns whether the file changed."""
    return GraphFile(folder / GRAPH_FILE, declarations_of(params)).write(_DEFAULTS, _PLOTS)


def note_reports(params: Params, folder: Path, files: Sequence[Path]) -> None:
    """Reports that were written outside a run go into the ledger and `dvc.lock`, as their stages would put them."""
    owners = adopt(stages_of(params), files)
    if (folder / "dvc.lock").exists():
        # A graph that is out of date is named by the next run, which also mends the lock.
        with suppress(InputError):
            pipeline_of(params, folder).lock(owners)
