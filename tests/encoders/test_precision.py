"""The faster kernels and bfloat16, against the same networks as transformers runs them."""

import ast
import shutil

import numpy as np
import pytest
import torch
import transformers as hf
from sklearn.datasets import load_sample_images
from sklearn.metrics.pairwise import paired_cosine_distances
from support import REPOSITORY
from support.architectures import CONFIGS, write_network
from support.commands import answer

from bcn_mm import InputError, build_index, compare, load_encoder
from bcn_mm.core import precision, repeatable
from bcn_mm.encoders import kernels
from bcn_mm.formats.captions import read_plain_folder
from bcn_mm.video.encode import write_video

SIZE = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}}


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Parts of two photographs, a class each. Some are of the smooth sky, which rounding harms most."""
    folder = tmp_path_factory.mktemp("clips")
    for name, photograph in zip("ab", load_sample_images().images, strict=True):
        (folder / name).mkdir()
        for top in (0, 150, 290):
            frames = np.stack([photograph[top : top + 128, left : left + 160] for left in (480, 400, 300, 200)])
            write_video(folder / name / f"{name}{top}.mp4", frames, rate=10)
    return folder


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A tiny DINOv2 that counts as large, on a machine that counts as having bfloat16."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(kernels, "has_fast_bfloat16", lambda: True)
    monkeypatch.setattr(kernels, "_LEAST_PARAMETERS", 0)
    return write_model(tmp_path / "model", "dinov2")


def write_model(folder, architecture):
    write_network(folder, architecture)
    processor = hf.VideoMAEImageProcessorPil if "video" in architecture else hf.BitImageProcessorPil
    if architecture == "naflex":
        hf.Siglip2ImageProcessorPil(patch_size=8, max_num_patches=16).save_pretrained(folder)
    else:
        processor(**SIZE).save_pretrained(folder)
    return folder


def features(model, clips, precision, views=2, cache=None):
    encoder = load_encoder(model, views=views, precision=precision)
    return encoder.extract(read_plain_folder(clips).videos, workers=0, cache=cache).values


def lowest_cosine(first, second):
    return 1 - paired_cosine_distances(first, second).max()


@pytest.mark.parametrize("architecture", CONFIGS)
def test_every_architecture_keeps_its_features(clips, tmp_path, monkeypatch, architecture):
    model = write_model(tmp_path, architecture)
    with monkeypatch.context() as patch:
        patch.setattr("bcn_mm.encoders.kernels.use_fast_kernels", lambda network: None)
        plain = features(model, clips / "a", "float32")
    monkeypatch.setattr(kernels, "_LEAST_WIDTH", 1)
    np.testing.assert_allclose(features(model, clips / "a", "float32"), plain, atol=1e-5, rtol=1e-4)
    if kernels.has_fast_bfloat16():
        assert lowest_cosine(features(model, clips / "a", "bfloat16"), plain) > 0.999


@pytest.mark.needs("hub")
@pytest.mark.parametrize(
    ("name", "takes_bfloat16"),
    [("facebook/dinov2-small", True), ("google/siglip-base-patch16-224", True), ("microsoft/resnet-50", False)],
)
def test_a_pretrained_model_gets_bfloat16_only_if_it_keeps_its_features(clips, name, takes_bfloat16):
    expected = "bfloat16" if takes_bfloat16 and kernels.has_fast_bfloat16() else "float32"
    assert load_encoder(name).runs_in == expected
    assert lowest_cosine(features(name, clips, "auto", 1), features(name, clips, "float32", 1)) > 0.999


def test_the_cache_keeps_the_precisions_apart(model, clips, tmp_path):
    exact, rounded = (features(model, clips, name) for name in ("float32", "bfloat16"))
    assert not np.array_equal(exact, rounded)
    for name, expected in [("float32", exact), ("auto", rounded), ("float32", exact)]:
        np.testing.assert_allclose(features(model, clips, name, cache=tmp_path / "features"), expected, atol=1e-5)


def test_a_trial_is_made_once_a_machine(model, monkeypatch):
    assert load_encoder(model).runs_in == "bfloat16"
    monkeypatch.setattr(kernels, "has_fast_bfloat16", lambda: False)
    assert load_encoder(model).runs_in == "bfloat16"
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    assert load_encoder(model).runs_in == "float32"


def test_a_model_whose_features_move_stays_in_float32(model, monkeypatch):
    monkeypatch.setattr(precision, "LEAST_TRIAL_COSINE", 1 - 1e-9)
    assert load_encoder(model).runs_in == "float32"


def test_a_model_that_cannot_take_bfloat16_runs_as_it_is(model, clips, monkeypatch):
    expected, forward = features(model, clips, "float32"), hf.Dinov2Model.forward

    def only_float32(*arguments, **options):
        if torch.is_autocast_enabled("cpu") or torch.is_autocast_enabled("cuda"):
            raise RuntimeError("not implemented for 'BFloat16'")
        return forward(*arguments, **options)

    monkeypatch.setattr(hf.Dinov2Model, "forward", only_float32)
    np.testing.assert_array_equal(features(model, clips, "auto"), expected)


def test_the_repeatable_mode_has_neither_bfloat16_nor_other_kernels(model, monkeypatch):
    monkeypatch.setattr(repeatable, "is_on", lambda: True)
    monkeypatch.setattr(kernels, "_LEAST_WIDTH", 1)
    encoder = load_encoder(model, precision="bfloat16")
    assert encoder.runs_in == "float32"
    assert not any(isinstance(layer, kernels.PackedLinear) for layer in encoder.model.network.modules())


def test_only_the_apps_leave_float32():
    calls = [
        (path.name, ast.unparse(node))
        for path in (REPOSITORY / "bcn_mm").rglob("*.py")
        if "apps" not in path.relative_to(REPOSITORY).parts
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "load_encoder"
    ]
    assert calls
    assert [call for call in calls if "precision='float32'" not in call[1]] == []


def test_results_name_their_precision(model, clips, tmp_path):
    for options, used in [((), "bfloat16"), (("--precision", "float32"), "float32")]:
        out = tmp_path / f"{used}.npz"
        assert answer("embed", model, clips, "--out", out, "--workers", 0, *options)[0]["precision"] == used
        assert load_encoder(out).runs_in == used
    found = compare(clips, [model, out], protocol="knn", copies=False, workers=0)
    assert found.as_json()["precision"] == {str(model): "bfloat16", str(out): "float32"}


def test_an_index_remembers_its_precision(model, clips, tmp_path):
    def precision_after(**options):
        index = build_index(clips, tmp_path / "index", workers=0, **options)
        assert index.search(clips / "a" / "a0.mp4")["id"].iat[0] == "a/a0.mp4"
        return index.manifest.model.precision, index.changes.unchanged

    assert precision_after(model=model) == ("bfloat16", 0)
    assert precision_after() == ("bfloat16", 6)
    assert precision_after(precision="float32") == ("float32", 0)
    assert precision_after(model=model) == ("float32", 6)
    assert precision_after(model=shutil.copytree(model, tmp_path / "other")) == ("bfloat16", 0)


def test_an_unknown_precision_is_refused(model):
    with pytest.raises(InputError, match="auto, float32 or bfloat16, not 'half'"):
        load_encoder(model, precision="half")
