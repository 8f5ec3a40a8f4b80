"""The reports, made from records alone."""

from pathlib import Path
from typing import TYPE_CHECKING

from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.stage import stage

if TYPE_CHECKING:
    from bcn_mm.study.report import Report

_PUBLISHED = [Path(__file__).parents[2] / "reporting" / "published.yaml"]
_ABLATION_RECORDS = ("from_scratch", "second_stage", "models", "frozen", "controlled", "lists")


@stage(
    "corpora",
    inputs=["{reports}/records/corpora/", "{reports}/records/controlled/"],
    outputs=["{reports}/table1_corpora.md"],
    files=_PUBLISHED,
)
def corpora(params: Params) -> None:
    _report(params).write_tables([1])


def _counted_corpora(params: Params) -> list[str]:
    """Those that Tables 2 and 3 name, and no other, which would have to be packed first."""
    plan = plan_of(params)
    if plan.draws:
        return []
    return ["{reports}/records/corpora/" if plan.by_corpus else "{reports}/records/corpora/{ablations.corpus}.json"]


@stage(
    "ablations",
    inputs=[f"{{reports}}/records/{rows}/" for rows in _ABLATION_RECORDS],
    further_inputs=_counted_corpora,
    optional=["{reports}/table2_text_supervision.md", "{reports}/table3_calibration.md"],
    metrics=["{reports}/metrics.json"],
    files=_PUBLISHED,
)
def ablations(params: Params) -> None:
    _report(params).write_tables([2, 3])


@stage(
    "comparison",
    each={"number": "comparisons.tables"},
    inputs=["{reports}/records/comparisons/", "{reports}/records/models/", "{reports}/records/corpora/"],
    outputs=["{reports}/table{number}_comparison.md"],
    files=_PUBLISHED,
)
def comparison(params: Params, number: int) -> None:
    _report(params).write_tables([number])


@stage(
    "retrieval_tables",
    each={"key": "retrieval"},
    inputs=["{reports}/records/retrieval/{key}/"],
    outputs=["{reports}/{key}_table2.md"],
    optional=["{reports}/{key}_captions.md", "{reports}/{key}_features.md"],
    files=_PUBLISHED,
)
def retrieval_tables(params: Params, key: str) -> None:
    _report(params).write_retrieval([key])


@stage(
    "sweep_table",
    each={"key": "sweeps"},
    inputs=["{reports}/records/sweeps/{key}/", "{reports}/records/lists/"],
    outputs=["{reports}/sweep_{key}.md", "{reports}/sweep_{key}.png"],
    files=_PUBLISHED,
)
def sweep_table(params: Params, key: str) -> None:
    _report(params).write_sweeps([key])


@stage(
    "summary",
    inputs=["{reports}/records/", "{root}/configs/claims/"],
    outputs=["{reports}/README.md", "{reports}/export/", "{reports}/figures/"],
    optional=["{reports}/claims.md", "{reports}/heads.md", "{reports}/knn.md", "{reports}/diagnosis.md"],
    files=_PUBLISHED,
)
def summary(params: Params) -> None:
    _report(params).write_summary()


def _report(params: Params) -> "Report":
    # Imported here, since every stage reads the declarations and only these draw.
    from bcn_mm.study.report import Report

    return Report(params)
