import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from support import REPOSITORY, TESTS
from support.commands import answer, invoke
from support.palette import MODEL, Colour, noisy_features, write_classes, write_colour, write_listing

from bcn_mm import InputError, fit, load_classifier, load_encoder

TRUE = np.arange(600) % 6
WRONG = np.random.default_rng(0).permutation(600) < 150
PARTS = np.where(np.arange(600) < 480, "train", "test")
LABELS = np.where(WRONG & (PARTS == "train"), (TRUE + 1) % 6, TRUE)
WORDS = np.array(["ball", "bat", "crane", "disc", "ring", "triangle"])
FILE = "c.safetensors"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_features(labels=LABELS, **columns):
    names = write_listing(Path(), labels, **{"split": PARTS} | columns)
    np.savez("a.npz", ids=names, features=noisy_features(TRUE, 0.2))
    pd.DataFrame({"video": names[480:]}).to_csv("new.csv", index=False)


def accuracy(*options):
    found, _ = answer("predict", FILE, "new.csv", *options)
    return np.mean([row["label"] == f"class {label}" for row, label in zip(found, TRUE[480:], strict=True)])


def test_it_finds_the_share_of_wrong_labels_and_scores_the_test_side():
    write_features()
    found, _ = answer("fit", "corpus.csv", "--model", "a.npz", "--out", FILE)
    assert [found[name] for name in ("classes", "listed", "trained", "method")] == [6, 600, 480, "default"]
    assert found["wrong_share"] == pytest.approx(WRONG[:480].mean(), abs=0.02)
    assert found["test"]["scored"] == 120
    assert 97 < 100 * accuracy() == pytest.approx(found["test"]["top1"])
    assert 90 < found["test"]["low"] < found["test"]["top1"]


def test_nothing_of_a_held_out_clip_or_its_source_is_learnt():
    """The last ten training clips are of the sources of test and val clips."""
    parts, groups = np.where(np.arange(600) >= 540, "val", PARTS), np.arange(600)
    groups[470:480] = range(535, 545)
    tensors = []
    for labels in (LABELS, np.append(LABELS[:470], (TRUE[470:] + 2) % 6)):
        write_features(labels, split=parts, source_group=groups)
        fitted = fit("corpus.csv", FILE, model="a.npz")
        tensors.append(fitted.classifier.head.tensors)
    assert (fitted.trained, fitted.test.side, fitted.test.scored, fitted.test.top1) == (470, "val", 60, 0)
    np.testing.assert_equal(*tensors)
    assert "trained on 470 of these 600 clips" in answer("predict", FILE, "corpus.csv")[1]


def test_a_colleague_needs_only_the_file(run):
    write_classes(Path("clips"), 6)
    write_colour(Path("clips/red/wrong.mp4"), "blue", shade=-5)
    invoke("fit", "clips", "--model", MODEL, "--out", "made/c.safetensors")
    shutil.move("made/c.safetensors", FILE)
    shutil.copyfile("clips/green/0.mp4", "known.mp4")
    shutil.rmtree("clips")
    write_colour(Path("new/=a.mp4"), "blue", shade=-9)
    write_colour(Path("two.mp4"), "red", "green", shade=-9)
    Path("new/bad.mp4").touch()
    Path("table.csv").write_text("video,start,end\ntwo.mp4,0,1\ntwo.mp4,1,2\n")
    words = ["new", "table.csv", "known.mp4", "--json", "--out", "labels.csv"]
    done = run("bcn-mm", "predict", FILE, *words, variables={"PYTHONPATH": f"{REPOSITORY}:{TESTS}"})
    rows = [(row["clip"], row["start"], row["label"]) for row in json.loads(done.stdout)]
    sections = [("two.mp4", 0, "red"), ("two.mp4", 1, "green")]
    assert rows == [("new/=a.mp4", None, "blue"), *sections, ("known.mp4", None, "green")]
    assert "bad.mp4: empty file" in done.stderr
    assert "trained on 1 of these 4 clips" in done.stderr
    assert pd.read_csv("labels.csv")["probability"].between(0.7, 1).all()


def test_a_features_file_is_found_again_and_no_other_is_taken_for_it():
    write_features()
    invoke("fit", "corpus.csv", "--model", "a.npz", "--out", "made/c.safetensors")
    shutil.move("made/c.safetensors", FILE)
    assert accuracy() > 0.97
    shutil.move("a.npz", "b.npz")
    with pytest.raises(InputError, match=r"a.npz, which is not there; .* --model"):
        load_classifier(FILE).predict("new.csv")
    assert accuracy("--model", "b.npz") > 0.97
    np.savez("a.npz", ids=np.load("b.npz")["ids"], features=noisy_features(TRUE, 0.2, width=8))
    with pytest.raises(InputError, match="another version of a"):
        load_classifier(FILE).predict("new.csv")
    with pytest.raises(InputError, match="takes 16 features a clip, and this model has 8"):
        load_classifier(FILE, model="a.npz").predict("new.csv")


def test_an_encoder_object_serves_and_is_asked_for_again():
    classifier = fit(write_classes(Path("clips"), 3), FILE, model=Colour(), copies=False).classifier
    chances = classifier.probabilities(write_colour(Path("new.mp4"), "green", shade=-9))
    assert (chances.idxmax(axis=1).to_dict(), chances.sum(axis=1).item()) == ({"new.mp4": "green"}, pytest.approx(1))
    with pytest.raises(InputError, match="an Encoder object"):
        load_classifier(FILE).predict("new.mp4")
    with pytest.raises(InputError, match="another model"):
        load_classifier(FILE, model="support.palette:Blind").predict("new.mp4")


@pytest.mark.needs("hub")
def test_the_file_names_its_models_revision_and_sampling():
    fit(write_classes(Path("clips"), 2), FILE, views=1, resize=False, precision="float32", copies=False)
    with safe_open(FILE, "np") as file:
        model = json.loads(file.metadata()["bcn_mm"])["model"]
    assert model["name"] == f"facebook/dinov2-small@{model['identity']}"
    assert (len(model["identity"]), model["precision"]) == (40, "float32")
    assert load_classifier(FILE).encoder.sampling == model["sampling"] == {"frames": 1, "resize": False}


@pytest.mark.parametrize(
    ("header", "tensors", "cause"),
    [
        ({"version": 2}, {}, "format 2 is newer"),
        ({"format": "other"}, {}, "not a bcn_mm classifier"),
        ({"classes": 3}, {}, "damaged header"),
        ({"trained_on": "x"}, {}, "damaged header"),
        ({"classes": ["a"]}, {}, "does not suit its 1 classes"),
        ({}, {"cls_head.bias": np.full(6, np.nan)}, "cls_head.bias"),
    ],
)
def test_a_damaged_or_later_file_is_refused(header, tensors, cause):
    write_features()
    own = fit("corpus.csv", FILE, model="a.npz").classifier.head.tensors
    with safe_open(FILE, "np") as file:
        header = json.loads(file.metadata()["bcn_mm"]) | header
    save_file(own | tensors, "other.safetensors", {"bcn_mm": json.dumps(header)})
    with pytest.raises(InputError, match=cause):
        load_classifier("other.safetensors")


def test_a_class_needs_two_sources_in_two_classes():
    write_features(split="train", source_group=LABELS)
    with pytest.raises(InputError, match="two different videos"):
        fit("corpus.csv", FILE, model="a.npz")


def test_a_trained_method_does_not_learn_few_clips_wrong_labels_by_heart():
    """With more dimensions than clips, a head can fit every label."""
    rng, true = np.random.default_rng(0), np.arange(160) % 4
    labels = np.where(rng.permutation(160) < 64, (true + rng.integers(1, 4, 160)) % 4, true)
    features = rng.normal(size=(4, 384))[true] + 2 * rng.normal(size=(160, 384))
    np.savez("a.npz", ids=write_listing(Path(), labels), features=features)
    answers = fit("corpus.csv", FILE, model="a.npz", method="qs").classifier.predict("corpus.csv")["label"]
    learnt = answers.to_numpy() == [f"class {label}" for label in labels]
    assert learnt[labels == true].mean() > 0.9
    assert learnt[labels != true].mean() < 0.5


@pytest.mark.slow
@pytest.mark.parametrize(("method", "name"), [("bcn", "BCN"), ("infonce", "InfoNCE"), ("mine.py", "Mine")])
def test_a_studys_method_or_a_config_gives_a_calibrated_classifier(method, name, text_model):
    write_features(title=WORDS[TRUE])
    # The same information, spread over many numbers as a trunk's is. Dropout would erase a class that has only one.
    stored = dict(np.load("a.npz"))
    features = stored["features"] @ np.linalg.qr(np.random.default_rng(0).normal(size=(128, 16)))[0].T
    np.savez("a.npz", ids=stored["ids"], features=features)
    Path("mine.py").write_text(f"_base_ = '{REPOSITORY}/configs/qs.py'\nmethod = dict(name='Mine')\n")
    options = ["--method", method, "--text-model", text_model]
    assert answer("fit", "corpus.csv", "--model", "a.npz", "--out", FILE, *options)[0]["method"] == name
    plain = LogisticRegression(C=10).fit(features[:480], LABELS[:480])
    assert accuracy() > plain.score(features[480:], TRUE[480:]) - 0.05
    # An accuracy on 120 clips has a standard error of 0.03. Trained on these labels alone, a head would say 0.75.
    assert load_classifier(FILE).predict("new.csv")["probability"].mean() == pytest.approx(accuracy(), abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "cause"), [("bcn", "reads titles"), ("bnc", "choose from default, bcn")])
def test_a_method_that_cannot_run_is_refused_before_any_clip_is_read(method, cause):
    write_features()
    with pytest.raises(InputError, match=cause):
        fit("corpus.csv", FILE, model="absent.npz", method=method)


def recognized(file, video, checkpoint=None):
    config = load_classifier(file).mmaction_config()
    from mmaction.apis import inference_recognizer, init_recognizer

    return inference_recognizer(init_recognizer(config, checkpoint or file, device="cpu"), str(video))


@pytest.mark.slow
def test_mmaction2_takes_a_classifier():
    fit(write_classes(Path("clips"), 3), FILE, model=MODEL, copies=False)
    result = recognized(FILE, write_colour(Path("new.mp4"), "green", shade=-9))
    assert (result.pred_label.tolist(), result.pred_score.shape) == ([1], (3,))
    fit(write_classes(Path("clips"), 4), "other.safetensors", model=MODEL, copies=False)
    with pytest.raises(InputError, match="the checkpoint is another"):
        recognized(FILE, "new.mp4", "other.safetensors")


def chances_by_its_own_head(checkpoint, video):
    import torch

    stored = torch.load(checkpoint)
    weight, bias = (stored["state_dict"][f"cls_head.fc_query.{name}"] for name in ("weight", "bias"))
    logits = torch.tensor(load_encoder(checkpoint).embed(video).to_numpy()[0]) @ weight.T + bias
    return pd.Series(logits.softmax(dim=0).numpy(), stored["meta"]["dataset_meta"]["classes"])


@pytest.mark.slow
@pytest.mark.parametrize("frozen", [False, True])
def test_an_exported_checkpoint_answers_as_its_query_head_does(frozen, request):
    video = write_colour(Path("new.mp4"), "green", shade=-9)
    if frozen:
        from bcn_mm.engine.config import load_config
        from bcn_mm.engine.train import train

        clips = {"path": str(write_classes(Path("clips"), 4)), "format": "folders", "prototypes": None}
        schedule = {"total_batch": 4, "first.epochs": 5, "second.epochs": 1}
        options = {"trunk.model": MODEL, "work_dir": "run", "train_dataloader.batch_size": 4, "log_level": "WARNING"}
        options |= {"train_dataloader.dataset": clips} | {f"train_cfg.{key}": one for key, one in schedule.items()}
        checkpoint = train(load_config(REPOSITORY / "configs/qs.py", [options]))
    else:
        checkpoint = request.getfixturevalue("bcn_checkpoint")
    invoke("export", checkpoint, "--out", FILE)
    expected = chances_by_its_own_head(checkpoint, video)
    (row,), _ = answer("predict", FILE, video)
    assert (row["label"], row["probability"]) == (expected.idxmax(), pytest.approx(expected.max(), abs=1e-5))
    np.testing.assert_allclose(recognized(FILE, video).pred_score, expected, atol=1e-5)
