"""Writes a sample of every stored format from generated data, and what the same code then reads from them.

To write them from the release in TREE, run in tests/:  PYTHONPATH=TREE python -m promises.stored_samples
"""

import json
import shutil
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

import torch
from bcn_mm.retrieval.extractors import make_extractor
from bcn_mm.study.diagnose import diagnose
from mmaction.registry import MODELS
from promises import sample_readings as samples
from promises.pinned_study import prepare_data
from promises.release import HERE, TREE, require_another_tree, write_archive
from promises.tiny_models import write_image_model, write_text_model

from bcn_mm.cli.checkpoints import embed, export
from bcn_mm.core.parts import Shard
from bcn_mm.core.stored import FORMAT_VERSIONS
from bcn_mm.corpus.status import DEAD, DONE, StatusLog
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.config import load_config
from bcn_mm.engine.train import train
from bcn_mm.formats.captions import read_plain_folder
from bcn_mm.formats.packed import pack_parts, read_pack
from bcn_mm.retrieval.features import FeatureLibrary, extract_store
from bcn_mm.retrieval.index import build_index
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.study import prepare, retrieval, runs
from bcn_mm.text.prototypes import PrototypeBuilder

# An index stores the absolute path of its videos, so they are written where that says nothing of a machine.
NEUTRAL_FOLDER = Path("/tmp/bcn_mm_samples")
RECOGNIZER = """\
_base_ = "finetune/small.py"
model = dict(
    backbone=dict(stage_blocks=[1], base_channels=1, expansion=4, reduction=4),
    cls_head=dict(in_channels=4, num_classes=2),
)
"""
KEPT = (
    "*.*",
    "*_model/*",
    "configs/recognizer.py",
    "data/samples/generated.json",
    "feature_cache/**/*",
    "index/*",
    "interrupted/checkpoint.pth",
    "reports/**/*",
    "store/*",
    "unfinished_*/**/*",
    "videos/*",
    "work/samples/checkpoints/**/*",
    "work/samples/fingerprints/*",
    "work/samples/packs/**/*",
    "work/samples/prototypes/**/*",
    "work/samples/retrieval/models/**/*",
    "work/samples/title_cache/**/*",
)


def _write_inputs():
    shutil.copyfile(HERE / "samples_params.yaml", "params.yaml")
    shutil.copytree(TREE / "configs", "configs")
    Path("configs/recognizer.py").write_text(RECOGNIZER)
    write_text_model(Path("text_model"), width=4)
    write_image_model(Path("image_model"), width=4)


def _run_study(params):
    prepare.generate_data(params)
    # So that a pack and a record hold an unreadable clip.
    next(params.data.rglob("v_SlidingBar_g01_c01.avi")).write_bytes(b"no video")
    prepare_data(params)
    runs.train_method(params, "first_stage", "qs_ts", 0)
    checkpoint = runs.train_method(params, "second_stage", "bcn", 0)
    runs.evaluate_group(params, "second_stage", 0)
    diagnose(params, "second_stage", "bcn", 0)
    recognizer = MODELS.build({**load_config(params.config("recognizer")).model, "_scope_": "mmaction"})
    recognizer.load_state_dict(_backbone(checkpoint), strict=False)
    torch.save({"state_dict": recognizer.state_dict()}, "recognizer.pth")
    retrieval.run_study(params, "sea")


def _backbone(checkpoint):
    weights = load_checkpoint(checkpoint)["state_dict"]
    return {name: tensor for name, tensor in weights.items() if name.startswith("backbone.")}


def _use_the_models(params):
    samples.VIDEOS.mkdir()
    for number, name in enumerate(["first.mp4", "second clip.mp4"]):
        shutil.copyfile(params.data / f"retrieval/msrvtt/videos/video{number}.mp4", samples.VIDEOS / name)
    checkpoint, videos = params.checkpoint("second_stage", 0, "bcn"), read_plain_folder(samples.VIDEOS)
    export(checkpoint, Path("exported.safetensors"))
    embed(checkpoint, [samples.VIDEOS], Path("embedded.npz"), views=2, workers=0)
    extract_store(videos.videos, make_extractor(FeatureSource(image_model="image_model")), Path("store"), 0)
    model = params.retrieval_model("sea", 0, "model6")
    build_index(videos, [model], Path("index"), FeatureLibrary(Path("feature_cache"), 0))


def _leave_work_unfinished(params):
    # The checkpoint is saved after five iterations: within an epoch of stage 2.
    with suppress(KeyboardInterrupt):
        train(samples.interrupted_config(stop=6))
    Path("iterations.txt").unlink()
    pack_parts(read_plain_folder(samples.VIDEOS).videos, Path("unfinished_pack"), samples.TWO_SHARDS, Shard(0, 2))
    corpus, cache = read_pack(params.corpus_pack("small")), params.work / "title_cache" / "small"
    PrototypeBuilder(corpus, Path("unfinished_prototypes"), params.text, cache=cache).advance()
    log = StatusLog(Path("fetch_status.jsonl"))
    log.add({"id": "gen000000", "state": DONE})
    log.add({"id": "gen000001", "state": DEAD, "reason": "Video unavailable"})


def _write_samples():
    NEUTRAL_FOLDER.mkdir()
    try:
        with chdir(NEUTRAL_FOLDER):
            _write_inputs()
            for step in (_run_study, _use_the_models, _leave_work_unfinished):
                step(samples.study())
        write_archive(samples.ARCHIVE, NEUTRAL_FOLDER, KEPT)
    finally:
        shutil.rmtree(NEUTRAL_FOLDER)


def _write_readings():
    values = {"kinds": list(FORMAT_VERSIONS)}
    for readings in samples.READINGS.values():
        for reading in readings:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                samples.unpack_samples(Path(folder))
                values[reading.__name__] = samples.plain(reading())
    lines = [f"{json.dumps(name)}: {json.dumps(value, ensure_ascii=False)}" for name, value in values.items()]
    samples.EXPECTED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    require_another_tree()
    _write_samples()
    _write_readings()
