"""Each kind of transformers model against a plain loop over the same frames."""

import json
from importlib.util import find_spec

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import save_file
from support.architectures import rewrite_weights, without, write_network
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from bcn_mm.core.errors import InputError
from bcn_mm.encoders import load_encoder
from bcn_mm.encoders.hub import ImageEncoder
from bcn_mm.formats.captions import read_plain_folder
from bcn_mm.video import read_frames
from bcn_mm.video.encode import write_video

FRAMES, SENTENCES = 16, ["a dog", "a ball in the water"]
LAYERS = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2}
SIZE = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}}
SQUARE = {"size": {"height": 32, "width": 32}}


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("clips"), np.random.default_rng(0)
    for name in "ab":
        blocks = rng.integers(0, 256, (FRAMES, 3, 4, 3), np.uint8)
        write_video(folder / f"{name}.mp4", blocks.repeat(16, axis=1).repeat(16, axis=2), rate=10)
    return folder


def middles(path, count):
    return list(read_frames(path, range(FRAMES // count // 2, FRAMES, FRAMES // count)))


def assert_agrees(model, clips, plain, **options):
    encoder = load_encoder(model, precision="float32", **options)
    with torch.no_grad():
        expected = torch.stack([plain(clips / f"{name}.mp4") for name in "ab"])
    np.testing.assert_allclose(encoder.extract(read_plain_folder(clips).videos).values, expected, atol=2e-4, rtol=1e-3)
    return encoder


def save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return parts


@pytest.mark.needs("hub")
@pytest.mark.parametrize("name", ["facebook/dinov2-small", "microsoft/resnet-50"])
def test_a_pretrained_picture_model(clips, name):
    network, processor = hf.AutoModel.from_pretrained(name), AutoImageProcessor.from_pretrained(name)

    def plain(path):
        return network(**processor(middles(path, 2), return_tensors="pt")).pooler_output.flatten(1).mean(dim=0)

    encoder = assert_agrees(name, clips, plain, views=2)
    with pytest.raises(InputError, match="does not encode sentences"):
        encoder.encode_sentences(SENTENCES)


@pytest.mark.needs("hub")
@pytest.mark.parametrize(
    ("name", "frames", "padding"),
    [("google/siglip-base-patch16-224", 1, "max_length"), ("microsoft/xclip-base-patch32", 8, False)],
)
@torch.no_grad()
def test_a_pretrained_model_with_a_text_side(clips, name, frames, padding):
    network, processor = hf.AutoModel.from_pretrained(name), AutoImageProcessor.from_pretrained(name)
    encode = network.get_image_features if frames == 1 else network.get_video_features

    def plain(path):
        return encode(**processor(middles(path, frames), return_tensors="pt")).pooler_output[0]

    encoder = assert_agrees(name, clips, plain, views=1)
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    alone = [network.get_text_features(**tokenizer(text, padding=padding, return_tensors="pt")) for text in SENTENCES]
    expected = torch.cat([one.pooler_output for one in alone])
    np.testing.assert_allclose(encoder.encode_sentences(SENTENCES), expected, atol=2e-4, rtol=1e-3)


def test_videomae_takes_its_own_number_of_frames(clips, tmp_path):
    config = hf.VideoMAEConfig(image_size=32, num_frames=4, intermediate_size=8, **LAYERS)
    network, processor = save(tmp_path, hf.VideoMAEModel(config).eval(), hf.VideoMAEImageProcessorPil(**SIZE))

    def plain(path):
        return network(**processor(middles(path, 4), return_tensors="pt")).last_hidden_state[0].mean(dim=0)

    assert assert_agrees(tmp_path, clips, plain, views=10).width == 24


def test_vjepa2_follows_its_video_processors_settings(clips, tmp_path):
    predictor = {"pred_hidden_size": 12, "pred_num_hidden_layers": 1, "pred_num_attention_heads": 1}
    (network,) = save(
        tmp_path, hf.VJEPA2Model(hf.VJEPA2Config(crop_size=32, frames_per_clip=2, **LAYERS, **predictor)).eval()
    )
    steps = {"do_resize": True, "do_center_crop": True, "image_mean": [0.2] * 3, "image_std": [0.4] * 3}
    sizes = {"size": {"shortest_edge": 48}, "crop_size": {"height": 32, "width": 32}}
    (tmp_path / "video_preprocessor_config.json").write_text(json.dumps(steps | sizes))

    def plain(path):
        centre = torch.tensor(np.array(middles(path, 2)))[:, 8:40, 16:48].movedim(-1, 1)
        return network(((centre / 255 - 0.2) / 0.4)[None]).last_hidden_state[0].mean(dim=0)

    assert_agrees(tmp_path, clips, plain)


def test_clip_gives_the_mean_of_its_frames_in_the_common_space(clips, tmp_path):
    layers = LAYERS | {"intermediate_size": 8}
    config = hf.CLIPConfig(text_config=layers, vision_config=layers | {"image_size": 32}, projection_dim=7)
    network, processor = save(tmp_path, hf.CLIPModel(config).eval(), hf.CLIPImageProcessorPil(**SIZE))

    def plain(path):
        return network.get_image_features(**processor(middles(path, 8), return_tensors="pt")).pooler_output.mean(dim=0)

    assert assert_agrees(tmp_path, clips, plain).width == 7


def test_a_regnet_keeps_its_features_when_its_normalisation_is_folded(clips, tmp_path):
    network = hf.RegNetModel(hf.RegNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 2], groups_width=4))
    network(torch.randn(4, 3, 32, 32) + 1)  # moves the running statistics
    network, processor = save(tmp_path, network.eval(), hf.BitImageProcessorPil(**SIZE))

    def plain(path):
        return network(**processor(middles(path, 2), return_tensors="pt")).pooler_output.flatten(1).mean(dim=0)

    assert_agrees(str(tmp_path), clips, plain, views=2)


def test_an_untrained_pooler_is_not_used(clips, tmp_path):
    classifier = hf.ViTForImageClassification(hf.ViTConfig(image_size=32, intermediate_size=8, **LAYERS)).eval()
    _, processor = save(tmp_path, classifier, hf.ViTImageProcessorPil(size={"height": 32, "width": 32}))

    def plain(path):
        return classifier.vit(**processor(middles(path, 8), return_tensors="pt")).last_hidden_state.mean(dim=(0, 1))

    assert_agrees(tmp_path, clips, plain)


def features(model, clips):
    return load_encoder(model, views=2).extract(read_plain_folder(clips).videos, workers=0).values


def pixels(processor, path, count=2):
    return processor(middles(path, count), return_tensors="pt")


@pytest.mark.parametrize("prefix", ["module.", "_orig_mod.", "module._orig_mod.", "_orig_mod.module."])
def test_weights_saved_from_a_wrapper_are_loaded(clips, tmp_path, prefix):
    classifier = write_network(tmp_path, "vit", hf.ViTForImageClassification)
    (processor,) = save(tmp_path, hf.ViTImageProcessorPil(**SQUARE))
    rewrite_weights(tmp_path, lambda weights: {prefix + name: one for name, one in weights.items()})

    def plain(path):
        return classifier.vit(**pixels(processor, path)).last_hidden_state.mean(dim=(0, 1))

    assert_agrees(tmp_path, clips, plain, views=2)


def test_weights_of_a_compiled_part_are_loaded(clips, tmp_path):
    write_network(tmp_path, "clip")
    save(tmp_path, hf.CLIPImageProcessorPil(**SIZE))
    expected, inner = features(tmp_path, clips), ("vision_model.", "vision_model._orig_mod.")
    rewrite_weights(tmp_path, lambda weights: {name.replace(*inner): one for name, one in weights.items()})
    np.testing.assert_array_equal(features(tmp_path, clips), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (without("cls_token"), "lacks weights.*: embeddings.cls_token$"),
        (lambda weights: {f"trunk.{name}": one for name, one in weights.items()}, "lacks.*does not know: trunk[.]"),
        (lambda weights: weights | {"layernorm.bias": torch.ones(5)}, "another shape.*: layernorm.bias$"),
    ],
)
def test_weights_that_would_be_random_are_named(clips, tmp_path, change, message):
    write_network(tmp_path, "dinov2")
    save(tmp_path, hf.BitImageProcessorPil(**SIZE))
    rewrite_weights(tmp_path, change)
    with pytest.raises(InputError, match=message):
        features(tmp_path, clips)


@pytest.mark.parametrize(("architecture", "part"), [("dinov2", "mask_token"), ("beit", "pooler"), ("clip", "logit")])
def test_weights_that_no_feature_uses_may_be_absent(clips, tmp_path, architecture, part):
    write_network(tmp_path, architecture)
    save(tmp_path, hf.BitImageProcessorPil(**SIZE))
    expected = features(tmp_path, clips)
    rewrite_weights(tmp_path, without(part))
    np.testing.assert_array_equal(features(tmp_path, clips), expected)


def test_of_a_blip_retrieval_checkpoint_only_the_vision_side_is_used(clips, tmp_path):
    network = write_network(tmp_path, "blip", hf.BlipForImageTextRetrieval)
    (processor,) = save(tmp_path, hf.BlipImageProcessorPil(**SQUARE))
    with pytest.raises(InputError, match=r"lacks weights.*text_model\."):
        features(tmp_path, clips)
    with torch.no_grad():
        expected = network.vision_model(**pixels(processor, clips / "a.mp4", 8)).last_hidden_state.mean(dim=(0, 1))
    found = ImageEncoder(str(tmp_path)).extract(read_plain_folder(clips).videos, workers=0).values[0]
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("file", ["model.safetensors", "pytorch_model.bin"])
@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_cut_weights_get_one_message(clips, tmp_path, file, share):
    network = write_network(tmp_path, "dinov2")
    save(tmp_path, hf.BitImageProcessorPil(**SIZE))
    if file.endswith(".bin"):
        (tmp_path / "model.safetensors").unlink()
        torch.save(network.state_dict(), tmp_path / file)
    whole = (tmp_path / file).read_bytes()
    (tmp_path / file).write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match="cut short or damaged"):
        features(tmp_path, clips)


def test_vit_mae_sees_every_patch_each_time(clips, tmp_path):
    network = write_network(tmp_path, "vit_mae")
    (processor,) = save(tmp_path, hf.ViTImageProcessorPil(**SQUARE))
    network.config.mask_ratio = 0.0

    def plain(path):
        return network(**pixels(processor, path)).last_hidden_state.mean(dim=(0, 1))

    assert_agrees(tmp_path, clips, plain, views=2)
    np.testing.assert_array_equal(features(tmp_path, clips), features(tmp_path, clips))


@torch.no_grad()
def test_siglip_reads_lower_case(tmp_path):
    network = write_network(tmp_path, "siglip")
    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(["_", "?", "a", "A", "ball", "Ball"])}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    names = {"pad_token": "_", "unk_token": "?", "model_input_names": ["input_ids"]}
    save(tmp_path, hf.PreTrainedTokenizerFast(tokenizer_object=words, **names))
    expected = network.get_text_features(torch.tensor([[2, 4] + [0] * 62])).pooler_output
    np.testing.assert_allclose(load_encoder(tmp_path).encode_sentences(["A Ball"]), expected, atol=1e-5)


def test_naflex_gives_what_its_padded_patches_give(clips, tmp_path):
    network = write_network(tmp_path, "naflex")
    (processor,) = save(tmp_path, hf.Siglip2ImageProcessorPil(patch_size=8, max_num_patches=26))
    assert not pixels(processor, clips / "a.mp4")["pixel_attention_mask"].all()

    def plain(path):
        return network.get_image_features(**pixels(processor, path)).pooler_output.mean(dim=0)

    assert_agrees(tmp_path, clips, plain, views=2)


def test_beit(clips, tmp_path):
    network = write_network(tmp_path, "beit")
    settings = {"feature_extractor_type": "BeitFeatureExtractor", "size": 32, "crop_size": 32, "resample": 2}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))

    def plain(path):
        processor = hf.BeitImageProcessorPil(resample=2, **SQUARE)
        return network(**pixels(processor, path)).last_hidden_state.mean(dim=(0, 1))

    assert_agrees(tmp_path, clips, plain, views=2)


@pytest.mark.parametrize("architecture", ["dinov3", "dinov3_convnext"])
def test_dinov3_needs_no_torchvision(clips, tmp_path, architecture):
    network = write_network(tmp_path, architecture)
    settings = {"image_processor_type": "DINOv3ViTImageProcessorFast", "do_center_crop": None, "crop_size": None}
    settings |= {"resample": 2, "image_mean": [0.2] * 3, "image_std": [0.4] * 3, **SQUARE}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))

    def plain(path):
        frames = [Image.fromarray(frame).resize((32, 32), Image.Resampling.BILINEAR) for frame in middles(path, 2)]
        return network((torch.tensor(np.array(frames)).movedim(-1, 1) / 255 - 0.2) / 0.4).pooler_output.mean(dim=0)

    assert_agrees(tmp_path, clips, plain, views=2)


@pytest.mark.parametrize("file", ["preprocessor_config.json", "video_preprocessor_config.json"])
def test_vivit_with_a_video_size(clips, tmp_path, file):
    network = write_network(tmp_path, "vivit")
    config = json.loads((tmp_path / "config.json").read_text())
    del config["num_frames"], config["image_size"]
    (tmp_path / "config.json").write_text(json.dumps(config | {"video_size": [4, 32, 32]}))
    settings = {"image_processor_type": "VivitImageProcessor", "do_center_crop": True, "do_normalize": False}
    settings |= {"rescale_factor": 1 / 127.5, **SIZE, "size": {"shortest_edge": 48}}
    (tmp_path / file).write_text(json.dumps(settings))

    def plain(path):
        centre = torch.tensor(np.array(middles(path, 4)))[:, 8:40, 16:48].movedim(-1, 1)
        return network((centre / 127.5 - 1)[None]).last_hidden_state[0].mean(dim=0)

    assert_agrees(tmp_path, clips, plain)


def test_a_timm_model_works_or_says_what_to_install(clips, tmp_path):
    shape = {"input_size": [3, 32, 32], "mean": [0.2] * 3, "std": [0.4] * 3, "crop_pct": 0.66}
    config = {"architecture": "test_resnet", "num_classes": 3, "pretrained_cfg": shape}
    (tmp_path / "config.json").write_text(json.dumps(config))
    if not find_spec("timm"):
        with pytest.raises(InputError, match="pip install timm"):
            features(tmp_path, clips)
        return
    import timm

    network = timm.create_model("test_resnet", num_classes=3).eval()
    save_file(network.state_dict(), tmp_path / "model.safetensors")

    def plain(path):
        centre = torch.tensor(np.array(middles(path, 2)))[:, 8:40, 16:48].movedim(-1, 1)
        return network.forward_features((centre / 255 - 0.2) / 0.4).mean(dim=(0, 2, 3))

    assert_agrees(tmp_path, clips, plain, views=2)


def test_a_text_model_is_refused(text_model):
    with pytest.raises(InputError, match="reads no pictures or videos"):
        load_encoder(text_model)


@pytest.mark.slow
def test_a_model_that_is_out_of_reach_gets_one_message(run, clips, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    done = run(
        "bcn-mm", "embed", "nobody/nothing", clips, "--out", tmp_path / "f.npz", succeeds=False, variables=offline
    )
    assert done.stderr.startswith("error: the model 'nobody/nothing' could not be loaded or downloaded")
    assert done.stderr.count("\n") == 1


def test_a_models_own_code_is_not_run(clips, tmp_path):
    save(tmp_path, hf.CLIPImageProcessorPil(**SIZE))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": own}))
    with pytest.raises(InputError, match="custom code"):
        load_encoder(tmp_path).extract(read_plain_folder(clips).videos)
    assert not (tmp_path / "ran").exists()
