"""A tiny controlled study, made from the profile's own parameters and run as a user would."""

import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML
from support import REPOSITORY
from support.own_study import edited_params
from support.traces import CALLERS, files_outside_the_key, modules_run, read_trace

from bcn_mm.core.code import PLUMBING_MODULES
from bcn_mm.core.errors import InputError
from bcn_mm.encoders import load_encoder
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.formats import read_dataset
from bcn_mm.formats.packed import write_relabelled
from bcn_mm.results.bundles import read_bundle, read_stored, write_bundle
from bcn_mm.results.records import load_record
from bcn_mm.study.doctor import examine
from bcn_mm.study.explain import explain
from bcn_mm.study.graph import pipeline_of
from bcn_mm.study.params import load_params
from bcn_mm.study.report import Report
from bcn_mm.study.verify import verify
from bcn_mm.synthetic.world import MEANINGS

CLIPS = 48


@pytest.fixture(scope="module")
def folder(tmp_path_factory, run, text_model):
    folder = tmp_path_factory.mktemp("controlled")
    run("bcn-mm", "init", folder)
    shutil.rmtree(folder / "profiles")
    values = YAML(typ="safe").load(REPOSITORY / "profiles/controlled/params.yaml")
    values.update(root=".", seeds=[0, 1], repeatable=False)
    values["generate"]["controlled"]["stand_ins"]["k400"] = {"classes": 3, "train": 3, "test": 4}
    corpora = values["controlled"]["corpora"]
    values["controlled"].update(videos_per_concept=2, corpora={key: corpora[key] for key in ("clean", "off_topic20")})
    values["controlled"].update(heads=True, learners=["fit"])
    values["text"].update(model=str(text_model), max_clusters=2, references=2)
    values["methods"].update(from_scratch=["qs"], second_stage=["qs_ts", "bcn"])
    values["recipe"]["model"]["backbone"].update(base_channels=8, expansion=2)
    values["recipe"]["train_cfg"]["first"]["epochs"] = values["recipe"]["train_cfg"]["second"]["epochs"] = 2
    YAML().dump(values, folder / "params.yaml")
    run("bcn-mm", "graph", cwd=folder)
    run(sys.executable, REPOSITORY / "tests/support/tracer.py", "trace.jsonl", cwd=folder)
    run("bcn-mm", "run", cwd=folder)
    return folder


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "study", symlinks=True)


def pack(folder, corpus, seed):
    return read_dataset(folder / f"work/controlled/draws/seed{seed}/corpora/{corpus}/text/pack", "pack")


def record(folder, corpus, seed, name):
    return load_record(folder / f"reports/controlled/records/controlled/{corpus}/seed{seed}/{name}.json")


@pytest.mark.slow
def test_a_seeds_corpora_share_their_videos_and_another_seed_has_others(folder):
    clean, noisy, other = pack(folder, "clean", 0), pack(folder, "off_topic20", 0), pack(folder, "clean", 1)
    assert (clean.clip(5).read([3]) == noisy.clip(5).read([3])).all()
    assert (clean.clip(5).read([3]) != other.clip(5).read([3])).any()
    assert len({clean.digest(), noisy.digest(), other.digest()}) == 3


@pytest.mark.slow
def test_the_pack_has_the_noisy_queries_and_table_1_counts_them(folder):
    wrong = 0
    for seed in (0, 1):
        clean, noisy = (pack(folder, corpus, seed) for corpus in ("clean", "off_topic20"))
        true, listed = (pd.Index(table.classes)[table.clips["label"]] for table in (clean, noisy))
        wrong += (true != listed).sum()
    assert wrong
    table = (folder / "reports/controlled/table1_corpora.md").read_text()
    assert re.search(rf"\| 20% off-topic \| {CLIPS} .* \| 0.0% \| 0.0% \| {100 * wrong / (2 * CLIPS):.1f}% \|", table)


@pytest.mark.slow
def test_other_clips_are_not_relabelled(folder, tmp_path):
    listed = pack(folder, "clean", 0)
    with pytest.raises(InputError, match="does not list the clips"):
        write_relabelled(listed.root, listed.take(slice(None, None, -1)), tmp_path / "pack")


@pytest.mark.slow
def test_table_3_has_the_ceiling_and_leaves_out_what_is_not_planned(folder):
    ceiling = sum(record(folder, "clean", seed, "qs.k400").metrics["top1"] for seed in (0, 1)) / 2
    scores = Report(load_params(folder / "params.yaml")).page(3)[1]
    rows = {row[0]: row[1:] for row in scores.rows}
    assert list(scores.header) == ["Method", "no noise", "20% off-topic"]
    assert [cell.value for cell in rows["Ceiling: the true labels"]] == pytest.approx([ceiling, ceiling])
    assert rows["QS"][1] == ""
    assert (folder / "reports/controlled/figures/noise.png").is_file()


@pytest.mark.slow
def test_the_diagnosis_gives_the_firing_rate_of_table_3_beside_its_own(folder):
    params = load_params(folder / "params.yaml")
    trained = [record(folder, "clean", seed, "bcn.k400").training["firing_rates"]["t2q"] for seed in (0, 1)]
    (cell,) = explain(params, "firing_by_view", "BCN on no noise, t2q", "Second stage")
    assert float(cell["text"].partition("%")[0]) == pytest.approx(50 * sum(trained), abs=0.051)
    assert cell["records"][0]["data"]["corpus"].endswith("seed0/corpora/clean/text/truth.csv")
    assert "not run" not in (folder / "reports/controlled/diagnosis.md").read_text()


@pytest.mark.slow
def test_a_head_is_scored_by_the_query_of_each_test_clips_concept(folder):
    own, linear = (record(folder, "off_topic20", 1, f"bcn.{name}") for name in ("head", "k400"))
    names = {f"{one.motion} {one.shape}": one.name for pair in MEANINGS.values() for one in pair}
    right = [names[linear.classes[label]] for label in linear.splits[0].labels]
    assert [own.classes[label] for label in own.splits[0].labels] == right

    checkpoint = folder / "work/controlled/draws/seed1/corpora/off_topic20/checkpoints/second_stage/seed1/bcn.pth"
    stored, tested = load_checkpoint(checkpoint), read_dataset(folder / "work/controlled/packs/benchmarks/k400", "pack")
    features = load_encoder(str(checkpoint), views=3).extract(tested.take(tested.held_out(1))).values
    weight, bias = (stored["state_dict"][f"cls_head.fc_query.{name}"].numpy() for name in ("weight", "bias"))
    answers = [stored["meta"]["dataset_meta"]["classes"][best] for best in (features @ weight.T + bias).argmax(axis=1)]
    assert [own.classes[best[0]] for best in own.splits[0].predictions] == answers
    page = (folder / "reports/controlled/heads.md").read_text()
    assert re.search(r"\| fit \| [\d.]+ .*\| [\d.]+ ", page) and "goes by the background" in page


@pytest.mark.slow
def test_the_tables_wait_for_the_runs(folder):
    params = load_params(folder / "params.yaml")
    for stage in ("corpora", "ablations"):
        assert "controlled@clean-1" in pipeline_of(params, folder, [stage]).stages


@pytest.mark.slow
def test_a_record_is_stored_in_its_short_form(folder):
    stored = read_stored(record(folder, "clean", 0, "bcn.k400").path)
    assert "ids" not in stored["splits"][0]
    assert len(record(folder, "clean", 0, "bcn.k400").items().ids) == 3 * 4


@pytest.mark.slow
def test_it_verifies_and_dvc_finds_it_done(run, folder):
    (verified,) = json.loads(run("bcn-mm", "verify", "--json", cwd=folder).stdout)
    # For each seed: a count, a diagnosis and a learner of each corpus, and two scores of five runs.
    assert (verified["records"], verified["problems"]) == (2 * 16, [])
    assert re.findall("Running stage '(.+?)'", run("dvc", "repro", cwd=folder).stdout) == ["keys"]
    assert not examine(load_params(folder / "params.yaml"))["faults"]


@pytest.mark.slow
def test_records_of_another_level_of_noise_fail_and_only_that_corpus_runs_again(run, copy):
    with edited_params(copy) as values:
        values["controlled"]["corpora"]["off_topic20"]["noise"]["off_topic"] = 0.3
    problems = verify(load_params(copy / "params.yaml"))["problems"]
    assert any("off_topic20/seed1/bcn.k400.json: is not what" in line and "0.3" in line for line in problems)
    due = run("bcn-mm", "run", "--dry", "controlled", cwd=copy).stdout
    assert set(re.findall(r"^(\S+) .*runs: ", due, re.MULTILINE)) == {
        f"controlled@off_topic20-{seed}" for seed in (0, 1)
    }


@pytest.mark.slow
def test_seeds_of_different_noise_are_not_averaged(copy):
    records = copy / "reports/controlled/records/controlled"
    noisy, clean = (records / corpus / "seed1/records.json" for corpus in ("off_topic20", "clean"))
    write_bundle(clean, {**read_bundle(clean), "bcn.k400.json": read_bundle(noisy)["bcn.k400.json"]})
    with pytest.raises(InputError, match=r"off_topic: 0(\.0)? against 0\.2"):
        Report(load_params(copy / "params.yaml")).page(3)


@pytest.mark.slow
def test_no_job_uses_code_or_a_file_outside_its_key(folder):
    trace, draws = read_trace(folder), folder / "work/controlled/draws"
    assert {"videos", "list", "count", "diagnosis.bcn"} <= {job for _, job in trace}
    for uses in trace.values():
        assert not set(modules_run(folder, uses)) - uses["keyed module"] - PLUMBING_MODULES - CALLERS
        # A corpus's manifest holds the digest of the pack that it reads its frames from.
        outside = [Path(name) for name in files_outside_the_key(folder, uses)]
        assert all(path.is_relative_to(draws) and path.parts[-3:-1] == ("videos", "pack") for path in outside)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ({"name": "x", "noise": {"polysemy": 0.5}}, "names the corpus without noise"),
        ({"name": "x", "noise": {"polysemy": 50}}, "shares from 0 to 1"),
        ({"name": "x", "methods": ["bnc"]}, "'bnc', which is not among"),
    ],
)
def test_a_mistake_in_the_parameters_is_named(tmp_path, corpus, message):
    shutil.copy(REPOSITORY / "profiles/controlled/params.yaml", tmp_path)
    with edited_params(tmp_path) as values:
        values["controlled"]["corpora"]["clean"] = corpus
    with pytest.raises(InputError, match=message):
        load_params(tmp_path / "params.yaml")
