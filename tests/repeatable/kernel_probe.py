"""A script that prints a hash of what each library computes, at the demo's shapes. It is short enough for QEMU."""

import bcn_mm  # noqa: F401  # isort: skip  # first, since it enters the mode

import hashlib
import json
import tempfile
from pathlib import Path

import cv2
import faiss
import numpy as np
import scipy.linalg
import torch
from torch import nn

from bcn_mm.core.journal import Journal
from bcn_mm.networks.lgd import LGDNetwork
from bcn_mm.video import Segment, read_frames
from bcn_mm.video.encode import write_video
from bcn_mm.video.pack import PackSettings, transcode_into, write_shard


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def pictures():
    rows, columns = np.mgrid[:48, :64]
    waves = [np.sin(rows / 5 + frame) + np.cos(columns / 7) for frame in range(8)]
    return (128 + 40 * np.stack(waves)[..., None] + 8 * normal(8, 48, 64, 3)).astype(np.uint8)


def gradients(module, inputs):
    output = module(inputs)
    output = output[0] if isinstance(output, tuple) else output
    output.square().mean().backward()
    return [output, *(weights.grad for weights in module.parameters() if weights.grad is not None)]


def backbone():
    network = LGDNetwork(stage_blocks=[1, 1], base_channels=16, expansion=4, reduction=4, stem_kernel=(4, 4, 4))
    return gradients(network, torch.randn(32, 3, 8, 24, 24))


def picture_network():
    layers = [nn.Conv2d(3, 64, 7, 2, 3), nn.BatchNorm2d(64), nn.MaxPool2d(3, 2, 1), nn.Conv2d(64, 64, 3, 2, 1)]
    return gradients(nn.Sequential(*layers), torch.randn(4, 3, 24, 24))


def text_networks():
    words, attention = torch.randn(12, 4, 64), nn.TransformerEncoderLayer(64, 4, 128, activation="gelu")
    return gradients(attention, words) + gradients(nn.GRU(64, 32), words)


def torch_functions():
    """An emulator's reciprocals are exact where a chip's are approximate, so a use of those shows here."""
    names = ("exp", "log", "sqrt", "rsqrt", "reciprocal", "tanh", "erf", "sin", "sigmoid", "sum")
    values = torch.rand(100, 100) * 8
    results = [getattr(torch, name)(typed) for name in names for typed in (values, values.double())]
    return [*results, values.softmax(1), values @ values, torch.linalg.svdvals(values[:24])]


def numpy_functions():
    values = np.abs(normal(100, 100))
    functions = (np.exp, np.log, np.sin, np.tanh, np.sqrt, np.sum, np.sort)
    results = [function(typed) for function in functions for typed in (values, values.astype(float))]
    return [*results, values**0.3, np.argsort(values.round(1))]


def linear_algebra():
    values = normal(96, 384)
    return [values @ values.T, values @ values[0], np.linalg.svd(values[:16])[1], scipy.linalg.qr(values[:32])[0]]


def clustering():
    means = faiss.Kmeans(64, 4, niter=3, min_points_per_centroid=1)
    means.train(normal(200, 64))
    return [means.centroids]


def resizing():
    methods = (cv2.INTER_LINEAR, cv2.INTER_AREA, cv2.INTER_CUBIC)
    typed = (pictures()[0], pictures()[0].astype(np.float32))
    return [cv2.resize(picture, (24, 24), interpolation=method) for method in methods for picture in typed]


def video():
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for name in ("clip.mp4", "clip.webm", "clip.avi"):
            path, shard = Path(folder, name), Path(folder, "shard")
            write_video(path, pictures(), rate=8)
            with tempfile.TemporaryFile() as file:
                journal = Journal(file)
                transcode_into(journal, {0: Segment(path, short_side=32)}, PackSettings(32, 4, 20), 0, 1)
                write_shard(journal, shard, 0, 1)
            results += [np.fromfile(path, np.uint8), np.fromfile(shard, np.uint8), read_frames(path, range(8))]
    return results


def hashed(probe):
    torch.manual_seed(0)
    arrays = [result.detach().numpy() if torch.is_tensor(result) else result for result in probe()]
    return " ".join(hashlib.sha256(np.asarray(array).tobytes()).hexdigest()[:6] for array in arrays)


if __name__ == "__main__":
    probes = [backbone, picture_network, text_networks, torch_functions, numpy_functions, linear_algebra]
    probes += [clustering, resizing, video]
    print(json.dumps({probe.__name__: hashed(probe) for probe in probes}))
