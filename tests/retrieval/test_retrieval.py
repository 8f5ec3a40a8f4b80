"""A tiny retrieval study, from generated files to tables and a search."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from mmaction.registry import MODELS
from support import REPOSITORY
from support.by_stage import perform_stages
from support.commands import invoke
from transformers import BertConfig, BertModel, ConvNextImageProcessorPil, ResNetConfig, ResNetModel

from bcn_mm.apps.search.build import build_index
from bcn_mm.apps.search.index import load_index
from bcn_mm.core.errors import InputError
from bcn_mm.encoders import load_encoder
from bcn_mm.engine.config import load_config, with_imports
from bcn_mm.formats.captions import read_collection
from bcn_mm.formats.feature_store import FeatureStore, write_store
from bcn_mm.formats.trecvid import read_run
from bcn_mm.results.records import load_record
from bcn_mm.retrieval import selection, train
from bcn_mm.retrieval.checkpoint import Trained, check_features
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.retrieval.train import SearchTraining
from bcn_mm.study.configs import search_config
from bcn_mm.study.explain import explain
from bcn_mm.study.params import load_params
from bcn_mm.study.report import Report
from bcn_mm.study.verify import verify
from bcn_mm.video import read_frames

MODEL_NAMES = ["model1", "model3", "model3b", "model6c"]


@pytest.fixture(scope="module")
def image_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image_model")
    torch.manual_seed(0)
    ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[32], depths=[1])).save_pretrained(folder)
    ConvNextImageProcessorPil(size={"shortest_edge": 32}).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def sea(tmp_path_factory, write_tiny_params, text_model, image_model, bcn_checkpoint):
    def shrink(values):
        counts = {"train": 60, "val": 20, "test": 24, "gifs": 6, "images": 40, "shots": 40, "topics": 4}
        values["generate"]["demo"]["captioned"] = counts
        study = values["retrieval"]["sea"]
        study.update(models=MODEL_NAMES, by_features=["model3", "model6c"])
        study["fusions"] = {"run1": {"name": "Run 1", "models": ["model1", "model6c"]}}
        study["data"]["features"]["image"]["image_model"] = str(image_model)
        study["data"]["features"]["clip"].update(checkpoint=str(bcn_checkpoint), samples=1)
        study["recipe"]["encoders"]["bert"]["model"] = str(text_model)
        study["recipe"] |= {"schedule": {"epochs": 12, "batch_size": 32}, "words": {"width": 8, "least_count": 2}}
        study["recipe"]["optim_wrapper"]["optimizer"]["lr"] = 0.003

    params = load_params(write_tiny_params(tmp_path_factory.mktemp("sea"), retrieval=shrink))
    perform_stages(params, "generate")
    (params.data / "retrieval/msrvtt/videos/video80.mp4").unlink()
    invoke("stage", "retrieval", "sea", "--params", params.root / "params.yaml")
    report = Report(params)
    report.write_tables(report.numbers), report.write_retrieval(["sea"]), report.write_summary()
    return params


def training(params, name, folder, **overrides):
    config = with_imports(search_config(params, "sea", params.config(f"sea/{name}"), 0))
    config.merge_from_dict({"work_dir": str(folder), **overrides})
    return SearchTraining(config, FeatureLibrary(params.work / "retrieval/cache"))


def test_the_paper_configs_are_its_table_1():
    paper = load_params(REPOSITORY / "profiles/paper/params.yaml")
    encoders = ["bow", "netvlad", "bow netvlad", "bow w2v", "bow w2v gru", "bow w2v gru bert"]
    names = [f"model{number}{suffix}" for number in range(1, 7) for suffix in ("", "b", "c")]
    assert list(paper.retrieval["sea"].models) == names
    for name in names:
        config, number = with_imports(search_config(paper, "sea", paper.config(f"sea/{name}"), 0)), int(name[5])
        assert (config.model.type == "SEA", config.model.encoders) == (number > 2, encoders[number - 1].split())
        assert (config.pretrain, "clip" in config.features) == (name[-1] == "b", name[-1] == "c")
        assert (config.model.space, config.schedule.batch_size, config.optim_wrapper.optimizer.lr) == (2048, 128, 1e-4)
        assert MODELS.get(config.model.type)


@pytest.mark.slow
def test_models_learn_and_a_missing_video_is_counted(sea):
    for name in MODEL_NAMES:
        record = load_record(sea.retrieval_record("sea", 0, name, "captions"))
        # Chance among 23 videos is 16.2.
        assert record.metrics["mAP"] > 22
    assert (len(record.flat), record.protocol["listed"], record.protocol["videos"]) == (92, 96, 23)
    assert "scored / listed 92 / 96 captions and 23 / 24 videos" in (sea.reports / "sea_captions.md").read_text()


@pytest.mark.slow
def test_the_best_epoch_is_kept_and_fine_tuning_starts_from_pre_training(sea):
    phases = Trained.load(sea.retrieval_model("sea", 0, "model3b")).run["phases"]
    assert phases["train"]["validation"][0] == max(phases["pretrain"]["validation"])
    assert (phases["pretrain"]["used"], phases["train"]["used"]) == (40, 60 * 4 + 6)


@pytest.mark.slow
def test_a_fusion_averages_its_models_scores_and_an_index_gives_the_same(sea, tmp_path):
    runs = {
        row: read_run(sea.work / f"retrieval/runs/sea/seed0/{row}.shots.txt") for row in ("model1", "model6c", "run1")
    }
    first, second, fused = (dict(run["1901"]) for run in runs.values())
    assert fused == pytest.approx({shot: (first[shot] + second[shot]) / 2 for shot in first}, abs=1e-6)
    shots, models = sea.data / "retrieval/shots", [sea.retrieval_model("sea", 0, row) for row in ("model1", "model6c")]
    index = build_index(shots, tmp_path, model=models, format="visualsearch", cache=sea.work / "retrieval/cache")
    query = (shots / "TextData/topics.avs.txt").read_text().splitlines()[0].removeprefix("901 ")
    assert index.search(query, 99).set_index("id")["score"].to_dict() == pytest.approx(fused, abs=1e-5)


@pytest.mark.slow
def test_the_reports_follow_from_the_records(sea, tmp_path):
    table = (sea.reports / "sea_table2.md").read_text()
    assert "| Model 2 | not run | not run | 15.4 | 21.5 | 12.6 | 14.3 | 16.2 |" in table
    # The paper's mean over five years of Model 3 less Model 1.
    assert "| SEA \\> W2VV++: Model 3 \\> 1 | +0.5 | " in (sea.reports / "claims.md").read_text()
    assert explain(sea, "sea_table2", "Run 1", "topics")[0]["records"][0]["configs"][1].endswith("sea/model6c.py")
    assert verify(sea)["problems"] == []
    copy = replace(sea, root=tmp_path)
    shutil.copytree(sea.reports, copy.reports)
    (tmp_path / "configs").symlink_to(REPOSITORY / "configs")
    path = copy.retrieval_record("sea", 0, "model1", "captions")
    path.write_text(path.read_text().replace('"video81": [', '"video81": [1'))
    assert verify(copy)["problems"][0] == f"{path}: was changed after it was written"


@pytest.mark.slow
def test_finished_models_are_not_trained_again(sea, monkeypatch):
    monkeypatch.setattr(SearchTraining, "run", lambda self: pytest.fail("trained again"))
    before = sea.retrieval_record("sea", 0, "run1", "shots").read_text()
    perform_stages(sea, "retrieval")
    assert sea.retrieval_record("sea", 0, "run1", "shots").read_text() == before


@pytest.mark.slow
def test_a_stopped_run_resumes_exactly(sea, tmp_path, monkeypatch):
    def stop_in_the_third_epoch(hook, runner, **_):
        if runner.epoch == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(selection.BestEpochHook, "after_train_iter", stop_in_the_third_epoch)
        training(sea, "model3", tmp_path, save_epochs=True).run()
    epochs = []
    monkeypatch.setattr(selection.BestEpochHook, "before_train_epoch", lambda hook, runner: epochs.append(runner.epoch))
    resumed = training(sea, "model3", tmp_path, save_epochs=True, resume=True).run()
    whole = Trained.load(sea.retrieval_model("sea", 0, "model3"))
    assert (epochs[0], resumed.run["phases"]) == (2, whole.run["phases"])
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


@pytest.mark.slow
def test_mim_trains_and_tests_and_the_model_searches_a_folder(run, sea, tmp_path):
    config, profile = REPOSITORY / "configs/sea/model1.py", ["--params", sea.root / "params.yaml"]
    run("mim", "train", "bcn_mm", config, *profile, cwd=tmp_path)
    model = "work_dirs/model1/model.safetensors"
    run("mim", "test", "bcn_mm", config, "--checkpoint", model, *profile, cwd=tmp_path)
    staged = load_record(sea.retrieval_record("sea", 0, "model1", "captions"))
    assert load_record(tmp_path / "work_dirs/model1/records/captions.json").results == staged.results

    shutil.copytree(sea.data / "retrieval/tgif", tmp_path / "videos/<b> mine")
    (tmp_path / "videos/bad.mp4").touch()
    done = run(
        "bcn-mm", "index", "videos", "--model", model, "--out", "index", "--cache", "cache", "--json", cwd=tmp_path
    )
    assert json.loads(done.stdout) == {"listed": 7, "indexed": 6, "left_out": ["bad.mp4"]}
    done = run("bcn-mm", "search", "index", "a <ring>", "--top", 3, "--html", "page.html", "--json", cwd=tmp_path)
    assert [list(hit) for hit in json.loads(done.stdout)] == [["id", "score"]] * 3
    page = (tmp_path / "page.html").read_text()
    assert (page.count("data:image/jpeg"), "<b>" in page, "<ring>" in page) == (3, False, False)
    for query, message in ((" ", "is empty"), ("the xylophone", "knows no word")):
        with pytest.raises(InputError, match=message):
            load_index(tmp_path / "index").search(query, 3)


@pytest.mark.slow
def test_a_model_refuses_other_features_than_it_learned(sea, tmp_path):
    trained = Trained.load(sea.retrieval_model("sea", 0, "model1"))
    replace(trained, features={"image": replace(trained.features["image"], samples=1)}).save(tmp_path / "model")
    with pytest.raises(InputError, match="trained on other features"):
        build_index(sea.data / "retrieval/tgif", tmp_path / "index", model=tmp_path / "model", cache=tmp_path)


@pytest.mark.slow
def test_new_weights_of_the_text_model_change_the_run_and_are_refused_later(sea, text_model, tmp_path):
    folder = shutil.copytree(text_model, tmp_path / "bert")
    overrides = {"encoders.bert.model": str(folder), "schedule.epochs": 1}
    first = training(sea, "model6c", tmp_path, **overrides)
    trained = first.run()
    check_features(tmp_path / "model", trained, first.library.encoder)
    BertModel(BertConfig.from_pretrained(folder)).save_pretrained(folder)
    second = training(sea, "model6c", tmp_path, **overrides)
    assert (second.hashes["config"], second.key != first.key) == (first.hashes["config"], True)
    with pytest.raises(InputError, match="another revision of its text model"):
        check_features(tmp_path / "model", trained, second.library.encoder)


@pytest.mark.slow
def test_word_vectors_replaced_in_place_are_read_again(sea, tmp_path):
    lexicons, runs = {}, []
    for value in (1, 2):
        write_store(tmp_path / "words", [(["a", "the"], np.full((2, 8), value))], {})
        overrides = {"data.word_vectors": str(tmp_path / "words"), "schedule.epochs": 1}
        one = training(sea, "model3", tmp_path, **overrides)
        one.lexicons = lexicons
        runs.append(one.run())
    assert [run.model.lexicon.vectors[0, 0] for run in runs] == [1, 2]
    assert runs[0].run["hashes"]["training_data"] != runs[1].run["hashes"]["training_data"]


@pytest.mark.slow
def test_an_epoch_saved_under_other_code_is_not_resumed(sea, tmp_path, monkeypatch):
    options = {"save_epochs": True, "resume": True, "schedule.epochs": 1}
    training(sea, "model1", tmp_path, **options).run()
    real, epochs = train.make_key, []
    monkeypatch.setattr(selection.BestEpochHook, "before_train_epoch", lambda hook, runner: epochs.append(runner.epoch))
    training(sea, "model1", tmp_path, **options).run()
    assert epochs == []
    monkeypatch.setattr(train, "make_key", lambda *given, **inputs: replace(real(*given, **inputs), code={}))
    training(sea, "model1", tmp_path, **options).run()
    assert epochs == [0]


@pytest.mark.slow
@torch.no_grad()
def test_frame_features_are_the_image_models_mean_and_read_back_as_a_store(run, sea, image_model, tmp_path):
    source = [sea.data / "retrieval/msrvtt", "--format", "msrvtt", "--part", "val", "--samples", 2]
    run("bcn-mm", "features", *source, "--image-model", image_model, "--out", tmp_path, "--name", "frames")
    frames = read_frames(sea.data / "retrieval/msrvtt/videos/video60.mp4", [5, 15])
    inputs = ConvNextImageProcessorPil.from_pretrained(image_model)(list(frames), return_tensors="pt")
    expected = ResNetModel.from_pretrained(image_model)(**inputs).pooler_output.flatten(1).mean(dim=0)
    np.testing.assert_allclose(FeatureStore(tmp_path / "FeatureData/frames").values[0], expected, atol=1e-5)
    stored = FeatureLibrary(tmp_path).of(read_collection(tmp_path, "visualsearch"), [FeatureSource(stores=("frames",))])
    assert (len(stored), stored.ids[0]) == (20, "video60")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["mmaction::recognition/c3d/c3d_sports1m-pretrained_8xb30-16x1x1-45e_ucf101-rgb.py", "slowfast", "tsm"]
)
def test_any_mmaction2_backbone_gives_clip_features(sea, tmp_path, name):
    config = load_config(sea.config(name if "::" in name else f"baselines/small/{name}"))
    if "c3d" in name:
        config.test_dataloader.dataset.pipeline[1].num_clips = 1
    config.dump(tmp_path / "config.py")
    model = MODELS.build({**config.model, "_scope_": "mmaction"})
    torch.save({"state_dict": model.state_dict()}, tmp_path / "weights.pth")
    shots = read_collection(sea.data / "retrieval/shots", "visualsearch")
    source = FeatureSource(checkpoint=str(tmp_path / "weights.pth"), config=str(tmp_path / "config.py"))
    features = FeatureLibrary(tmp_path, 0).of(replace(shots, videos=shots.videos.take(slice(2))), [source])[:]
    assert features.shape == (2, config.model.cls_head.in_channels)
    assert not np.array_equal(*features)
    if name == "tsm":
        encoder = load_encoder(f"{source.config}@{source.checkpoint}")
        np.testing.assert_array_equal(encoder.extract(shots.videos.take(slice(1, 2)), workers=0).values, features[1:])
        assert encoder.width == config.model.cls_head.in_channels
