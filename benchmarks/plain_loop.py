"""What one would write with transformers alone: python plain_loop.py MODEL FOLDER FRAMES OUT.npz

It decodes each file once, up to its last wanted frame, and gives the model a video's frames as one batch.
"""

import sys
from pathlib import Path

import av
import numpy as np
import torch
from transformers import AutoModel
from transformers.models.auto.image_processing_auto import AutoImageProcessor


def spread_frames(path: Path, count: int) -> list[np.ndarray]:
    with av.open(str(path)) as container:
        stream, pictures = container.streams.video[0], []
        stream.thread_count = 1
        wanted = ((np.arange(count) + 0.5) * stream.frames / count).astype(int).tolist()
        for number, frame in enumerate(container.decode(stream)):
            if number in wanted:
                pictures.append(frame.to_ndarray(format="rgb24"))
            if number == wanted[-1]:
                break
    return pictures


@torch.inference_mode()
def embed(model: str, paths: list[Path], frames: int) -> np.ndarray:
    network, processor = AutoModel.from_pretrained(model).eval(), AutoImageProcessor.from_pretrained(model)
    encode, features = getattr(network, "get_image_features", network), []
    for path in paths:
        outputs = encode(**processor(spread_frames(path, frames), return_tensors="pt"))
        features.append(outputs.pooler_output.flatten(1).mean(dim=0))
    return torch.stack(features).numpy()


if __name__ == "__main__":
    model, folder, frames, out = sys.argv[1:]
    paths = sorted(Path(folder).rglob("*.mp4"))
    np.savez(out, ids=list(map(str, paths)), features=embed(model, paths, int(frames)))
