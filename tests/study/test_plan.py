"""What the parameters expand into. Nothing is run."""

import ast
import subprocess
import sys
from collections import Counter

import pytest
from ruamel.yaml import YAML
from support import REPOSITORY

from bcn_mm.core.errors import InputError
from bcn_mm.study.configs import run_config
from bcn_mm.study.faults import find_faults
from bcn_mm.study.parameter_checks import check_parameters
from bcn_mm.study.params import load_params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.stages import find_stage, stages_of

FILES = {name: REPOSITORY / f"profiles/{name}/params.yaml" for name in ("controlled", "real")}
FILES["demo"] = REPOSITORY / "params.yaml"
NOISE = "controlled.corpora.polysemy50.noise.polysemy"
ON_A_TRUNK = {
    "features": {"trunk": {"model": "facebook/dinov2-small", "folders": ["k400"]}},
    "frozen": {"features": "trunk", "cross_validated": "k400", "folds": 2},
    "diagnosis.runs": [],
    "controlled.heads": False,
    "controlled.learners": [],
}


@pytest.fixture
def profile(tmp_path):
    """A committed profile at two seeds, with changes by dotted key."""

    def profile(name, changes=None):
        values = YAML(typ="safe").load(FILES[name]) | {"root": str(REPOSITORY), "seeds": [3, 4]}
        for dotted, value in (changes or {}).items():
            *way, last = dotted.split(".")
            section = values
            for step in way:
                section = section[step]
            section[last] = value
        YAML().dump(values, tmp_path / "params.yaml")
        return load_params(tmp_path / "params.yaml")

    return profile


def sweep(parameter, values, row):
    return {"sweeps": {"mine": {"parameter": parameter, "values": values, "rows": [row]}}}


def job_names(params, stage):
    return [job.name for job in find_stage(params, stage).jobs]


def test_only_the_plan_asks_what_kind_of_study_it_is():
    asking = {
        path.name
        for path in (REPOSITORY / "bcn_mm").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute)
        and node.attr in ("frozen", "controlled", "sweeps")
        and ast.unparse(node.value).endswith(("params", "profile"))
    }
    assert asking == {"plan.py"}


@pytest.mark.slow
def test_planning_imports_no_torch():
    script = """
import sys
from pathlib import Path
from bcn_mm.study.parameter_checks import check_parameters
from bcn_mm.study.params import load_params
from bcn_mm.study.stages import stages_of

params = load_params(Path("params.yaml"))
check_parameters(params)
assert [job for stage in stages_of(params) for job in stage.jobs]
assert not {"torch", "sklearn", "mmaction"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=REPOSITORY, check=True)


def test_the_demos_runs(profile):
    runs = plan_of(profile("demo")).runs
    counts = {"from_scratch": 7, "first_stage": 1, "second_stage": 5, "small": 1, "large": 2}
    assert Counter(run.group for run in runs) == {group: 2 * count for group, count in counts.items()}
    for run in runs:
        first = run.starts_from
        assert bool(first) == (run.group == "second_stage")
        assert not first or (first in runs and (first.method, first.seed) == ("qs_ts", run.seed))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("demo", {"retrieval": {}}),
        ("real", {"methods.from_scratch": ["qs"], "methods.second_stage": ["bcn"], "frozen.recipes": {}}),
        ("controlled", sweep(NOISE, [0.25, 0.5], "polysemy50.bcn")),
        ("controlled", ON_A_TRUNK | sweep("calibration.momentum", [0.5, 0.9], "clean.bcn")),
    ],
)
def test_each_result_has_one_job_and_each_input_a_maker_that_its_stage_waits_for(profile, name, changes):
    params = profile(name, changes)
    stages = [stage for stage in stages_of(params) if stage.declared.kind != "report"]
    outputs = Counter(output.path for stage in stages for job in stage.jobs for output in job.outputs)
    assert set(outputs.values()) == {1}
    bundles = [job.call.arguments for stage in stages for job in stage.jobs if job.name == "records"]
    bundled = {one["path"].path.parent / name: file.path for one in bundles for name, file in one["records"].items()}
    for one in plan_of(params).measured:
        assert outputs[one.result] or outputs[one.result.parent] or outputs[bundled[one.result]]
    for stage in stages:
        for path in {source.path for job in stage.jobs for source in job.inputs.values()}:
            if path.is_relative_to(params.work):
                assert path in outputs
                assert any(map(path.is_relative_to, (*stage.inputs, *stage.outputs))), (stage.name, path)


def test_a_sweep_of_the_noise_lists_and_trains_again_on_the_same_videos(profile):
    params = profile("controlled", sweep(NOISE, [0.25, 0.5], "polysemy50.bcn"))
    # At the profile's own value its checkpoint serves.
    again = [*(f"0.25/{job}" for job in ("list", "text", "first_stage", "bcn", "bcn.k400")), "0.5/bcn.k400"]
    again.append("records")
    assert [name.replace("controlled@polysemy50-4/", "") for name in job_names(params, "sweep@mine-4")] == again
    assert find_stage(params, "sweep@mine-4").jobs[0].settings["noise"]["polysemy"] == 0.25


def test_a_sweep_that_lists_other_test_clips_shortens_no_result_by_that_list(profile):
    params = profile("real", sweep("frozen.folds", [3], "search.qs"))
    jobs = find_stage(params, "sweep@mine-3").jobs
    lists = {source.path for job in jobs for label, source in job.inputs.items() if label.endswith("test_list")}
    assert lists == {
        params.reports / f"records/lists/{name}.json" for name in ("head.search", "categories", "ucf101_15")
    }


def test_a_sweep_draws_each_seeds_videos_for_that_seed(profile):
    params = profile("controlled", sweep("controlled.videos_per_concept", [20], "clean.qs"))
    assert job_names(params, "sweep_data@mine") == []
    assert [job_names(params, f"sweep@mine-{seed}")[0] for seed in (3, 4)] == ["20/draw@3/videos", "20/draw@4/videos"]


def test_drawn_corpora_train_an_adapter_on_a_trunk(profile):
    params = profile("controlled", ON_A_TRUNK)
    (score,) = [one for one in plan_of(params).scores if (one.row, one.seed) == ("polysemy50.bcn", 4)]
    config = run_config(score.run)
    assert (score.protocol, score.division.numbers) == ("cross_validation", (1, 2))
    assert (config.model.backbone.type, config.method.drawn.polysemy) == ("ResidualAdapter", 0.5)
    trained = [f"polysemy50/{name}" for name in ("first_stage", "qs_ts", "bcn")]
    assert job_names(params, "controlled@polysemy50-4")[:7] == ["list", "text", "count", "features", *trained]


def test_a_given_model_is_swept_although_no_seed_is_0(profile):
    given = {"models": {"colour": {"name": "Colour", "model": "facebook/dinov2-small"}}}
    params = profile("demo", given | sweep("benchmarks.k400.protocol.cost", [1, 2], "colour"))
    assert [len(job_names(params, f"sweep@mine-{seed}")) for seed in (3, 4)] == [2 * 5, 0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"calibration.text_treshold": 0.5}, "text_treshold: unknown key; did you mean text_threshold"),
        ({"calibration.text_threshold": "high"}, "calibration: text_threshold: .*number"),
        ({"calibration.momentum": 9}, "momentum from 0 to 1"),
        ({"calibration.store": "all"}, "one of bounded, exact"),
        (sweep("calibration.query_threshold", [0.5, -1], "bcn"), "sweeps.mine at -1: .*thresholds of 0 or more"),
        (sweep("calibration.query_treshold", [0.5], "bcn"), "sweeps.mine at 0.5: .*did you mean query_threshold"),
        (sweep("recipe.train_cfg.epochs", [1], "bcn"), "recipe: nothing reads the key train_cfg.epochs"),
        (sweep("text.keep", [4], "bnc"), "no row 'bnc'"),
        ({"recipe.cpu_thread": 1}, "recipe: nothing reads the key cpu_thread; did you mean cpu_threads"),
        ({"comparisons.method_recipes.cpd.optimizer": {}}, "method_recipes.cpd: nothing reads the key optimizer"),
        ({"comparisons.supervised_recipe.epochs": 1}, "supervised_recipe: nothing reads the key epochs"),
        ({"retrieval.sea.recipe.shedule": {}}, "sea.recipe: nothing reads the key shedule"),
        ({"comparisons.transfer": [{"method": "bcn", "group": "large", "protocols": ["liner"]}]}, "liner"),
        ({"benchmarks.ssv2.source.format": "ssv3"}, "ssv3"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(profile, changes, message):
    with pytest.raises(InputError, match=message):
        check_parameters(profile("demo", changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"frozen.looks": "dinov2"}, "another entry of `features` than the trunk's"),
        ({"frozen.off_topic": {"uniform": 0.1}}, "under only one of"),
        ({"frozen.polysemous": {"polysemy": 1}}, "is below 1"),
        ({"frozen.learners": ["svm"]}, "unknown learner 'svm'"),
        ({"frozen.heads": False}, "need `heads: true`"),
        ({"frozen.ceilings": ["qs_tz"]}, "names 'qs_tz'"),
        ({"frozen.recipes": {"qs": {"epochs": 1}}}, "frozen.recipes.qs: nothing reads the key epochs"),
        (
            {"frozen.tested": "all", "sweeps": {"mine": {"parameter": "text.keep", "values": [4], "choose": True}}},
            "choose on clips that are never tested, and has none",
        ),
    ],
)
def test_a_mistake_in_a_frozen_study_is_named(profile, changes, message):
    with pytest.raises(InputError, match=message):
        check_parameters(profile("real", changes))


def test_a_run_that_is_named_but_not_trained_is_a_fault(profile):
    assert find_faults(profile("demo"), {}, {}) == []
    assert find_faults(profile("demo", {"methods.second_stage": ["qs_ts"]}), {}, {}) == [
        f"{section} names bcn in the group second_stage, and no such run is trained"
        for section in ("comparisons.transfer", "diagnosis.runs")
    ]


@pytest.mark.parametrize("path", [REPOSITORY / "params.yaml", *REPOSITORY.glob("profiles/*/params.yaml")])
def test_no_two_results_of_a_committed_profile_share_a_place(path):
    params = load_params(path)
    check_parameters(params)
    results = [one.result for one in plan_of(params).measured]
    assert len(set(results)) == len(results) > 0
