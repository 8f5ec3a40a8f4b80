import hashlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support.colours import write_grey
from transformers import ConvNextImageProcessorPil, ResNetConfig, ResNetModel

from bcn_mm.core.errors import InputError
from bcn_mm.encoders import Encoder, load_encoder, parse_model
from bcn_mm.formats.captions import read_plain_folder
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.video import read_frames

OWN = """
import sys
from bcn_mm.encoders import ENCODERS, Encoder

@ENCODERS.register("brightness")
class Brightness(Encoder):
    width, files = 1, ["gain.txt"]

    def encode(self, frames):  # a comment
        print("encoded; mmaction:", "mmaction" in sys.modules, file=sys.stderr)
        return [round(frames.mean() / 10) * int(open("gain.txt").read()) + 0]
"""


@pytest.fixture
def table(tmp_path):
    for name, level in (("a", 50), ("b", 150)):
        write_grey(tmp_path / f"clips/{name}.mp4", level)
    return read_plain_folder(tmp_path / "clips").videos


def save_resnet(folder, seed):
    torch.manual_seed(seed)
    model = ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[12], depths=[1])).eval()
    model.save_pretrained(folder)
    ConvNextImageProcessorPil(size={"shortest_edge": 32}).save_pretrained(folder)
    return model


@pytest.mark.parametrize(
    ("model", "module", "files", "hub_names"),
    [
        ("later/checkpoint.pth", "checkpoint", ["later/checkpoint.pth"], []),
        ("bcn.safetensors", "checkpoint", ["bcn.safetensors"], []),
        ("made.npz", "feature_file", ["made.npz"], []),
        ("microsoft/resnet-50@v1.2", "hub", [], ["microsoft/resnet-50@v1.2"]),
        ("a folder", "hub", ["a folder"], []),
        ("mmaction::a/b.py@https://example.com/w.pth", "recognizer", [], []),
        ("mine.py@w@2.pth", "recognizer", ["mine.py", "base.py", "w@2.pth"], []),
    ],
)
def test_a_model_says_what_it_rests_on(tmp_path, monkeypatch, model, module, files, hub_names):
    monkeypatch.chdir(tmp_path)
    Path("a folder").mkdir()
    Path("mine.py").write_text("_base_ = ['base.py', 'mmaction::x.py']\n")
    Path("base.py").write_text("custom_imports = {'imports': ['my_backbone']}\n")
    spec = parse_model(model)
    assert (list(map(str, spec.files)), list(spec.hub_names)) == (files, hub_names)
    assert spec.modules == (f"bcn_mm.encoders.{module}", *(["my_backbone"] if "base.py" in files else []))


@pytest.mark.slow
def test_models_and_protocols_are_named_without_the_heavy_libraries(run):
    code = "import sys, bcn_mm.encoders as e, bcn_mm.evaluation.protocols as p\n"
    code += "e.parse_model('a/b').modules, e.parse_model('a.pth').modules\n"
    code += "print(*p.PROTOCOLS.names(), *{'torch', 'sklearn', 'mmengine'} & set(sys.modules))\n"
    code += "import bcn_mm.encoders.hub, bcn_mm.evaluation.benchmark; print('mmaction' in sys.modules)"
    assert run(sys.executable, "-c", code).stdout.split() == [
        "few_shot",
        "finetune",
        "knn",
        "linear",
        "retrieval",
        "zero_shot",
        "False",
    ]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("absent.pth", "absent.pth: no such checkpoint"),
        ("absent.npz", "absent.npz: no such file"),
        ("config.py", "CONFIG.py@CHECKPOINT"),
        ("./no/such/folder", "is no file or folder"),
        (".", "config.json is missing"),
        ("no_such_module:Model", "cannot be imported"),
        ("pathlib:Path", "must be a subclass"),
    ],
)
def test_a_wrong_model_is_named(tmp_path, monkeypatch, model, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        load_encoder(model)


@pytest.mark.parametrize(("vector", "message"), [([1], "2 numbers"), ([[1, 2]], "2 numbers"), ([1, np.nan], "NaN")])
def test_an_encoder_that_gives_no_proper_vector_is_named(table, vector, message):
    class Faulty(Encoder):
        width = 2

        def encode(self, frames):
            return vector

    with pytest.raises(InputError, match=f"Faulty.encode .*{message}"):
        Faulty().extract(table, workers=0)


@pytest.mark.slow
def test_a_users_encoder_is_run_again_after_an_edit_but_not_after_a_comment(run, table, tmp_path):
    def embed(source, gain, *model):
        (tmp_path / "own.py").write_text(source)
        (tmp_path / "gain.txt").write_text(gain)
        options = ["--out", "f.npz", "--cache", "cache", "--workers", 0]
        done = run(
            "bcn-mm", "embed", *model, "clips", *options, cwd=tmp_path, variables={"PYTHONDONTWRITEBYTECODE": "1"}
        )
        return np.load(tmp_path / "f.npz")["features"].ravel().tolist(), done.stderr.count("encoded; mmaction: False")

    assert embed(OWN, "1", "own:Brightness") == ([5, 15], 2)
    assert embed(OWN.replace("a comment", "another"), "1", "--module", "own", "brightness") == ([5, 15], 0)
    assert embed(OWN.replace("+ 0", "+ 1"), "1", "own:Brightness") == ([6, 16], 2)
    assert embed(OWN, "2", "own:Brightness") == ([10, 30], 2)


@torch.no_grad()
def test_weights_replaced_in_a_models_folder_give_new_features(table, tmp_path):
    for seed in (0, 1):
        model = save_resnet(tmp_path / "resnet", seed)
        frames = read_frames(tmp_path / "clips/b.mp4", [1, 3])
        inputs = ConvNextImageProcessorPil(size={"shortest_edge": 32})(list(frames), return_tensors="pt")
        encoder = load_encoder(tmp_path / "resnet", views=2)
        features = encoder.extract(table, workers=0, cache=tmp_path / "cache")
        np.testing.assert_allclose(features.values[1], model(**inputs).pooler_output.flatten(1).mean(dim=0), atol=1e-5)
    assert (encoder.width, encoder.name) == (12, "resnet")


def test_an_image_model_keeps_the_identity_that_released_retrieval_models_hold(tmp_path):
    save_resnet(tmp_path, 0)
    weights = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(tmp_path.iterdir()))).hexdigest()
    expected = hashlib.sha256(json.dumps([weights, 3, False]).encode()).hexdigest()
    source = FeatureSource(image_model=str(tmp_path), samples=3, resize=False)
    assert FeatureLibrary(tmp_path).identities({"image": source}) == {"image": expected}


def test_a_features_file_is_matched_by_id_and_may_lack_only_unreadable_clips(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clips/broken.mp4").touch()
    for folder in ("", "clips/", f"{tmp_path}/clips/"):
        np.savez("made.npz", ids=[f"{folder}{name}.mp4" for name in "bza"], features=[[2], [np.nan], [1]])
        features = load_encoder("made.npz").extract(read_plain_folder(Path("clips")).videos)
        assert (features.values.tolist(), features.failures) == ([[1], [2], [0]], {2: "empty file"})


@pytest.mark.parametrize("folder", ["", "vid\u00e9os/"])
@pytest.mark.parametrize(("on_disk", "in_file"), [("\u00e9", "e\u0301"), ("e\u0301", "\u00e9")])
def test_a_features_file_is_matched_however_an_accent_is_stored(tmp_path, folder, on_disk, in_file):
    clips = tmp_path / "vid\u00e9os"
    clips.mkdir()
    (clips / f"caf{on_disk}.mp4").touch()
    np.savez(tmp_path / "made.npz", ids=[f"{folder}cafe.mp4", f"{folder}caf{in_file}.mp4"], features=[[1], [2]])
    assert load_encoder(tmp_path / "made.npz").extract(read_plain_folder(clips).videos).values.tolist() == [[2]]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"ids": ["a.mp4"], "features": [[1]]}, "lacks 1 of 2 clips, such as b.mp4"),
        ({"ids": ["a.mp4", "b.mp4"], "features": [[1], [np.nan]]}, "b.mp4 holds NaN"),
        ({"ids": ["a.mp4", "a.mp4"], "features": [[1], [2]]}, "a.mp4 is there twice"),
        ({"ids": ["a.mp4", "b.mp4"], "features": [1, 2]}, "needs N ids"),
        ({"features": [[1]]}, "not an .npz of the arrays"),
    ],
)
def test_a_faulty_features_file_is_named(table, tmp_path, arrays, message):
    np.savez(tmp_path / "made.npz", **arrays)
    with pytest.raises(InputError, match=f"made.npz: .*{message}"):
        load_encoder(tmp_path / "made.npz").extract(table)
