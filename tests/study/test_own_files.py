"""A study replaces and deletes only what it wrote."""

import json
import shutil
from dataclasses import replace

import pytest
from ruamel.yaml import YAML
from support import REPOSITORY

from bcn_mm.core.content import digest_content
from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.arguments import Output
from bcn_mm.pipeline.forecast import Forecast
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.pipeline.perform import perform
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.pipeline.stages import Declaration, Stage
from bcn_mm.pipeline.written import move_earlier_receipts
from bcn_mm.study.fresh import discard_reusable_work
from bcn_mm.study.graph import write_graph
from bcn_mm.study.params import load_params
from bcn_mm.study.quotes import write_quotes
from bcn_mm.study.stages import stages_of
from bcn_mm.study.work.generate import write_generated
from bcn_mm.synthetic.stand_ins import StandInSize


@pytest.fixture
def params(tmp_path):
    """The demo with the committed records of two rows, and nothing else."""
    shutil.copy(REPOSITORY / "params.yaml", tmp_path)
    (tmp_path / "configs").symlink_to(REPOSITORY / "configs")
    params = load_params(tmp_path / "params.yaml")
    methods = replace(params.methods, from_scratch=(), second_stage=("qs_ts", "bcn"))
    comparisons = replace(params.comparisons, tables=(4,), pretrain=(), transfer=(), baselines={})
    shutil.copytree(REPOSITORY / "reports/demo/records/second_stage", params.reports / "records/second_stage")
    return replace(params, methods=methods, comparisons=comparisons, retrieval={}, claims=("bcn",), repeatable=False)


def summary(params):
    return next(stage for stage in stages_of(params) if stage.name == "summary")


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_the_users_files_stay_among_the_reports_and_our_outdated_ones_go(params):
    early = put(params.reports / "export/early.tex")
    # With QS there is a figure.
    shutil.copytree(REPOSITORY / "reports/demo/records/from_scratch", params.reports / "records/from_scratch")
    params = replace(params, methods=replace(params.methods, from_scratch=("qs",)))
    perform(summary(params))
    mine = [early, *(put(params.reports / name) for name in ("figures/my_plot.png", "export/my_table.tex"))]
    ours = [params.reports / name for name in ("export/table4_comparison.tex", "figures/fig7_classes.png", "claims.md")]
    assert perform(summary(params)) == [] and all(path.exists() for path in ours)

    # As in a fresh clone, which has the reports but no work.
    shutil.rmtree(params.work)
    methods = replace(params.methods, second_stage=("qs_ts",))
    fewer = replace(params, claims=(), methods=methods, comparisons=replace(params.comparisons, tables=()))
    assert perform(summary(fewer)) == ["all"]
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert not any(path.exists() for path in ours)
    assert not any((params.work / "replaced").rglob("*.*"))
    index = (params.reports / "README.md").read_text()
    assert "knn.md" in index and "claims.md" not in index and "diagnosis.md" not in index
    assert not (params.reports / "diagnosis.md").exists()


def test_an_edited_page_is_made_again_and_the_edit_is_kept(params):
    stage = summary(replace(params, claims=()))
    perform(stage)
    page = params.reports / "knn.md"
    ours = page.read_text()
    put(page, "my wording")
    assert Forecast().of(stage), "DVC does not watch this page, and must be told"
    assert perform(stage) == ["all"]
    assert (page.read_text(), Forecast().of(stage)) == (ours, [])
    assert [copy.read_text() for copy in (params.work / "replaced").iterdir()] == ["my wording"]


def test_a_receipt_with_one_digest_for_a_folder_still_tells_our_files(params):
    stage, outdated = summary(replace(params, claims=())), put(params.reports / "export/outdated.csv")
    outputs = {"reports/demo/export": digest_content(outdated.parent)}
    receipt = {"settings": {}, "inputs": {}, "code": "", "outputs": outputs}
    stored = json.dumps({"format": "bcn_mm.receipts", "version": 1, "job all": receipt})
    old, mine = put(params.reports / "receipts/summary.json", stored), put(params.reports / "receipts/mine.json")
    move_earlier_receipts(params)
    assert (Receipts.path_of(stage).read_text(), old.exists(), mine.read_text()) == (stored, False, "mine")
    perform(stage)
    assert not outdated.exists() and not (params.work / "replaced").exists()


def write_folder(folder):
    put(folder / "deep/result.txt", "ours")


def rows_stage(params, *names):
    jobs = [Job(name, call(write_folder, folder=Output(params.work / "rows" / name))) for name in names]
    return Stage(Declaration("rows", __name__, lambda stage: jobs, outputs=["{work}/rows/"]), params, {})


def test_a_dropped_job_and_a_fresh_run_remove_only_our_work(params, tmp_path):
    perform(rows_stage(params, "a", "b", "c"))
    rows, disk = params.work / "rows", tmp_path / "disk"
    mine = [put(path) for path in (rows / "notes.txt", rows / "a/notes.txt", rows / "b/notes.txt", disk / "run/a.npz")]
    perform(rows_stage(params, "a"), force=True)
    assert [name for name in "abc" if (rows / name / "deep").exists()] == ["a"] and not (rows / "c").exists()

    params.feature_cache.symlink_to(disk)
    cached = [
        put(disk / "features" / ("0" * 32) / "x.npz"),
        put(params.fingerprints / f"fingerprints-00000-{'a' * 16}.npz"),
    ]
    discard_reusable_work(params, [rows_stage(params, "a")])
    assert not any(path.exists() for path in (*cached, rows / "a/deep"))
    assert [path.read_text() for path in mine] == ["mine"] * 4


def test_generating_again_keeps_the_users_clips(tmp_path):
    def generate(name):
        settings = {"seed": 0, "web": None, "stand_ins": {name: StandInSize(2, 2, 2)}}
        write_generated(settings, tmp_path / "data", tmp_path / "digest.txt")

    generate("k400")
    mine = put(tmp_path / "data/k400/val/mine.mp4")
    generate("ssv2")
    assert [file for file in (tmp_path / "data/k400").rglob("*") if file.is_file()] == [mine]
    assert len(list((tmp_path / "data/ssv2").rglob("*.webm"))) == 8


def test_the_graph_keeps_what_the_user_put_into_it_and_lets_dvc_delete_nothing(params):
    path, yaml = params.root / "dvc.yaml", YAML(typ="safe")
    write_graph(params, params.root)
    graph = yaml.load(path)
    bodies = [stage.get("do", stage) for stage in graph["stages"].values()]
    outputs = [output for body in bodies for output in (*body["outs"], *body.get("metrics", ()))]
    assert all(options["persist"] for output in outputs for options in output.values())

    graph["stages"]["mine"] = {"cmd": "bcn-mm stage report --params other.yaml"}
    graph["stages"]["first_stage"]["frozen"] = True
    yaml.dump(graph, path)
    edited = put(path, path.read_text() + "# my reasons\n").read_text()
    write_graph(params, params.root)
    assert yaml.load(path)["stages"] == graph["stages"]
    assert path.with_name("dvc.yaml.old").read_text() == edited


def test_a_quote_without_its_end_does_not_swallow_the_text_after_it(tmp_path):
    put(tmp_path / "docs/quotes/a.md.jinja", "Quoted.")
    start = "<!-- quoted from docs/quotes/a.md.jinja -->\n"
    text = f"# Mine\n{start}My own words.\n{start}<!-- end of quote -->\n"
    page = put(tmp_path / "notes.md", text)
    with pytest.raises(InputError, match=r"line 2.*has no <!-- end of quote -->"):
        write_quotes(tmp_path, [])
    assert page.read_text() == text
