"""A user's own model, as it lies among the samples: a video is its mean colour, and a sentence counts three letters."""

import numpy as np

from bcn_mm.encoders import Encoder


class Colour(Encoder):
    frames = 2

    def encode(self, frames):
        return frames.mean(axis=(0, 1, 2)) - 100

    def encode_sentences(self, sentences):
        return np.array([[1 + sentence.count(letter) for letter in "rgb"] for sentence in sentences], np.float32)
