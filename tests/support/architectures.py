"""Tiny transformers models with random weights, and their folders."""

import torch
import transformers as hf
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

LAYERS = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
PICTURES = LAYERS | {"image_size": 32, "patch_size": 8}
WORDS = LAYERS | {"vocab_size": 8, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
_PREDICTOR = {"pred_hidden_size": 12, "pred_num_hidden_layers": 1, "pred_num_attention_heads": 1}
_STAGES = {"hidden_sizes": [8, 24], "depths": [1, 1]}
CONFIGS = {
    "beit": lambda: hf.BeitConfig(use_relative_position_bias=True, use_mask_token=True, **PICTURES),
    "blip": lambda: hf.BlipConfig(text_config=WORDS, vision_config=PICTURES | {"initializer_range": 0.02}),
    "clip": lambda: hf.CLIPConfig(text_config=WORDS, vision_config=PICTURES),
    "convnext": lambda: hf.ConvNextConfig(num_stages=2, **_STAGES),
    "dinov2": lambda: hf.Dinov2Config(**PICTURES),
    "dinov3": lambda: hf.DINOv3ViTConfig(num_register_tokens=2, **PICTURES),
    "dinov3_convnext": lambda: hf.DINOv3ConvNextConfig(**_STAGES),
    "naflex": lambda: hf.Siglip2Config(text_config=WORDS, vision_config=LAYERS | {"patch_size": 8, "num_patches": 16}),
    "siglip": lambda: hf.SiglipConfig(text_config=WORDS, vision_config=PICTURES),
    "timesformer": lambda: hf.TimesformerConfig(num_frames=4, **PICTURES),
    "videomae": lambda: hf.VideoMAEConfig(num_frames=4, **PICTURES),
    "vit": lambda: hf.ViTConfig(**PICTURES),
    "vit_mae": lambda: hf.ViTMAEConfig(**PICTURES),
    "vivit": lambda: hf.VivitConfig(num_frames=4, image_size=32, tubelet_size=[2, 8, 8], **LAYERS),
    "vjepa2": lambda: hf.VJEPA2Config(crop_size=32, frames_per_clip=4, **LAYERS, **_PREDICTOR),
    "xclip": lambda: hf.XCLIPConfig(text_config=WORDS, vision_config=PICTURES | {"num_frames": 4}, prompt_layers=1),
}


def write_network(folder, architecture, build=hf.AutoModel.from_config):
    torch.manual_seed(0)
    network = build(CONFIGS[architecture]()).eval()
    network.save_pretrained(folder)
    return network


def rewrite_weights(folder, change):
    """`change` takes the stored weights by name, and gives those to store."""
    file = folder / "model.safetensors"
    weights = {name: one.clone() for name, one in load_file(file).items()}
    save_file(change(weights), file, metadata={"format": "pt"})


def without(part):
    def change(weights):
        assert any(part in name for name in weights)
        return {name: one for name, one in weights.items() if part not in name}

    return change


def write_search_model(folder, architecture):
    """`siglip` or `clip`, with its processor and a tokenizer of a few words."""
    network = write_network(folder, architecture)
    vocabulary = {word: number for number, word in enumerate(["_", "?", "END", "a", "dog", "ball", "in", "red"])}
    words = Tokenizer(models.WordLevel(vocabulary, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.post_processor = processors.TemplateProcessing("$A END", special_tokens=[("END", 2)])
    inputs = ["input_ids"] if architecture == "siglip" else ["input_ids", "attention_mask"]
    hf.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="_", model_input_names=inputs).save_pretrained(folder)
    hf.SiglipImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(folder)
    return network
