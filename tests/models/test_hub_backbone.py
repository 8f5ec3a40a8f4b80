"""A transformers model as a backbone that goes on learning."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers as hf
from support.architectures import CONFIGS, rewrite_weights, without, write_network
from torch.testing import assert_close

from bcn_mm.core.errors import InputError
from bcn_mm.models import ClipPreprocessor, HubBackbone
from bcn_mm.models.hub_backbone import pixel_statistics


@pytest.mark.slow
def test_every_architecture_trains_on_two_processes(run, tmp_path):
    for name in CONFIGS:
        write_network(tmp_path / name, name)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        job = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}

    def task(rank):
        variables = job | {"RANK": rank, "LOCAL_RANK": rank, "GLOO_SOCKET_IFNAME": "lo"}
        run(sys.executable, Path(__file__).with_name("backbone_worker.py"), tmp_path, variables=variables)
        return torch.load(tmp_path / f"rank{rank}.pt")

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(task, "01")
    assert_close(first, second, atol=0, rtol=0)
    for name in CONFIGS:
        start = dict(HubBackbone(str(tmp_path / name)).named_parameters())
        stem = next(key for key, weights in start.items() if key.endswith("weight") and weights.ndim > 1)
        assert not torch.equal(first[name][stem], start[stem]), name


@pytest.mark.parametrize("architecture", ["timesformer", "videomae", "vivit", "vjepa2"])
@torch.no_grad()
def test_a_video_model_sees_whole_clips_at_its_own_frame_size(tmp_path, architecture):
    network, clips = write_network(tmp_path, architecture), torch.randn(2, 3, 4, 32, 32)
    backbone, expected = HubBackbone(str(tmp_path)), network(clips.transpose(1, 2)).last_hidden_state.mean(dim=1)
    assert backbone.out_channels == expected.shape[1]
    assert_close(backbone(clips).flatten(1), expected)
    assert_close(backbone(clips.repeat_interleave(2, dim=3).repeat_interleave(2, dim=4)).flatten(1), expected)


def test_a_clip_of_another_length_than_the_models_gets_a_message(tmp_path):
    write_network(tmp_path, "videomae")
    with pytest.raises(InputError, match="takes clips of 4 frames, not 8"):
        HubBackbone(str(tmp_path))(torch.zeros(1, 3, 8, 32, 32))


def test_a_backbone_is_not_started_from_random_weights(tmp_path):
    write_network(tmp_path, "clip")
    rewrite_weights(tmp_path, without("class_embedding"))
    with pytest.raises(InputError, match=r"lacks weights.*class_embedding"):
        HubBackbone(str(tmp_path))


@pytest.mark.parametrize(
    ("architecture", "processor"),
    [
        ("clip", hf.CLIPImageProcessorPil()),
        ("siglip", hf.SiglipImageProcessorPil()),
        ("vit", hf.ViTImageProcessorPil(do_normalize=False)),
        ("vivit", hf.VivitImageProcessor()),
    ],
)
def test_clips_are_normalised_as_the_models_processor_does(tmp_path, architecture, processor):
    write_network(tmp_path, architecture)
    processor.save_pretrained(tmp_path)
    frame = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
    steps = {"do_resize": False, "return_tensors": "pt"}
    found = ClipPreprocessor(**pixel_statistics(str(tmp_path)))({"inputs": torch.tensor(frame)[None, None, None]})
    assert_close(found["inputs"].squeeze(), processor([frame], **steps)["pixel_values"].squeeze())
