"""Features for the 10-clip protocol on a tiny network, beside mmaction2's stock test pipeline with the same model.

Both take the same batches in one process. The videos are generated, and the weights random.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from backbone import TINY
from mmaction.registry import MODELS
from mmengine.dataset import Compose, pseudo_collate
from mmengine.registry import init_default_scope
from sklearn.metrics.pairwise import paired_cosine_distances
from turns import in_turns

from bcn_mm.core.parts import spans
from bcn_mm.datasets.transforms import ClipShape
from bcn_mm.datasets.views import VideoViews
from bcn_mm.encoders.batches import map_videos
from bcn_mm.encoders.checkpoint import PIXELS_PER_BATCH
from bcn_mm.engine.resources import configure_process
from bcn_mm.formats import read_dataset
from bcn_mm.formats.packed import write_pack
from bcn_mm.networks.folding import fold_batch_norm
from bcn_mm.synthetic.generate import generate
from bcn_mm.synthetic.stand_ins import StandInSize
from bcn_mm.synthetic.web import WebSettings
from bcn_mm.video.pack import PackSettings

SHAPE, VIEWS = ClipShape(length=8, size=24, short_side=32), 10
BATCH = PIXELS_PER_BATCH // (VIEWS * SHAPE.length * SHAPE.size**2)
STOCK = [
    {"type": "DecordInit", "num_threads": 1},
    {"type": "SampleFrames", "clip_len": SHAPE.length, "frame_interval": 1, "num_clips": VIEWS, "test_mode": True},
    {"type": "DecordDecode"},
    {"type": "Resize", "scale": (-1, round(SHAPE.size / 0.875))},
    {"type": "CenterCrop", "crop_size": SHAPE.size},
    {"type": "FormatShape", "input_format": "NCTHW"},
    {"type": "PackActionInputs"},
]
NORMALISE = {"mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375], "format_shape": "NCTHW"}


def compare(folder: Path) -> None:
    web = WebSettings(queries=3, videos_per_query=4)
    generate(folder / "data", seed=0, web=web, stand_ins={"k400": StandInSize(classes=12, train=8, test=4)})
    table = read_dataset(folder / "data/k400", "kinetics")
    write_pack(table, folder / "pack", PackSettings(short_side=32, gop=4, crf=20))
    packed, features = read_dataset(folder / "pack", "pack"), {}
    model = MODELS.build({"type": "BCNRecognizer", "backbone": {"type": "LGDResNet3d", **TINY}}).eval()
    pipeline, normalise = Compose(STOCK), MODELS.build({"type": "ActionDataPreprocessor", **NORMALISE})
    requests = [
        {"filename": str(table.segment(row).path), "start_index": 0, "modality": "RGB"} for row in range(len(table))
    ]

    def ours() -> None:
        folded = fold_batch_norm(model)

        def embed(batch: dict[str, torch.Tensor]) -> torch.Tensor:
            return folded.embed(folded.data_preprocessor(batch)["inputs"])

        features["ours"] = map_videos(VideoViews(packed, SHAPE, VIEWS), embed, batch_size=BATCH, workers=0).values

    @torch.inference_mode()
    def peer() -> None:
        batches = (requests[rows] for rows in spans(len(requests), BATCH))
        inputs = (normalise(pseudo_collate([pipeline(dict(video)) for video in batch]))["inputs"] for batch in batches)
        features["peer"] = torch.cat([model.embed(clips) for clips in inputs]).numpy()

    one, other = in_turns(ours, peer)
    # Without the mean, which would make any two videos look alike.
    cosines = 1 - paired_cosine_distances(*(values - values.mean(axis=0) for values in features.values()))
    print(f"{len(table) / one:.0f} videos a second, {other / one:.2f} times the peer; mean cosine {cosines.mean():.3f}")
    if np.mean(cosines) < 0.98:
        raise SystemExit("the two disagree")


if __name__ == "__main__":
    configure_process(1, 0)
    torch.manual_seed(0)
    init_default_scope("mmaction")
    with tempfile.TemporaryDirectory() as name:
        compare(Path(name))
