"""Clips of one colour each, a model that sees and reads colours, and features of any quality."""

import numpy as np

from bcn_mm.encoders import Encoder
from bcn_mm.video.encode import write_video

COLOURS = {"red": (200, 40, 40), "green": (40, 200, 40), "blue": (40, 40, 200)}
MODEL = "support.palette:Colour"


class Colour(Encoder):
    frames = 2
    encoded = 0
    stop_at = None

    def encode(self, frames):
        if Colour.encoded == Colour.stop_at:
            raise KeyboardInterrupt
        Colour.encoded += 1
        return frames.mean(axis=(0, 1, 2)) - 100

    def encode_sentences(self, sentences):
        named = [[rgb for name, rgb in COLOURS.items() if name in sentence] or [(0, 0, 0)] for sentence in sentences]
        return np.array([np.mean(colours, axis=0) - 100 for colours in named], np.float32)


class Blind(Encoder):
    def encode(self, frames):
        return frames.mean(axis=(0, 1, 2)) - 100


def write_colour(path, *colours, shade=0, seconds=1):
    """So many `seconds` of each colour in turn."""
    pixels = np.repeat([np.add(COLOURS[colour], shade) for colour in colours], 2 * seconds, axis=0)
    write_video(path, np.broadcast_to(pixels[:, None, None], (len(pixels), 16, 16, 3)).astype(np.uint8), rate=2)
    return path


def write_classes(root, count=8):
    for colour in COLOURS:
        for number in range(count):
            write_colour(root / colour / f"{number}.mp4", colour, shade=3 * number)
    return root


def write_texture(path, seed):
    """With enough detail to be fingerprinted."""
    blocks = np.random.default_rng(seed).integers(0, 256, (3, 8, 8, 3), np.uint8)
    write_video(path, blocks.repeat(8, axis=1).repeat(8, axis=2), rate=3)
    return path


def write_listing(folder, labels, **columns):
    """A corpus table whose videos are absent. Returns their names."""
    import pandas as pd

    names = [f"{number}.mp4" for number in range(len(labels))]
    rows = pd.DataFrame({"video": names, "query": [f"class {label}" for label in labels], **columns})
    rows.to_csv(folder / "corpus.csv", index=False)
    return np.array(names)


def noisy_features(labels, noise, seed=0, width=16):
    rng = np.random.default_rng(seed)
    return (np.eye(width)[labels] + noise * rng.normal(size=(len(labels), width))).astype(np.float32)
