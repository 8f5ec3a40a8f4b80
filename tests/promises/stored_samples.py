"""Records a release: its study folders, a sample of every stored format, and what the same code reads from them.

With the release NAME unpacked in TREE, run in tests/:  PYTHONPATH=TREE python -m promises.stored_samples NAME
"""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

import torch
from mmaction.registry import MODELS
from promises import sample_readings as samples
from promises.release import HERE, RELEASES, require_another_tree, write_archive
from promises.sample_readings import NEUTRAL_FOLDER
from ruamel.yaml import YAML
from support.architectures import write_search_model
from support.by_stage import perform_stages
from support.commands import invoke
from support.palette import COLOURS, write_classes, write_colour
from support.tiny_models import write_image_model, write_text_model

from bcn_mm.core.entries import EntryStore, keys_of
from bcn_mm.core.parts import Shard
from bcn_mm.core.stored import FORMAT_VERSIONS
from bcn_mm.corpus.status import DEAD, DONE, StatusLog
from bcn_mm.encoders import load_encoder
from bcn_mm.encoders.sentences import QueryEncoder
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.config import load_config
from bcn_mm.engine.train import train
from bcn_mm.formats.captions import read_plain_folder
from bcn_mm.formats.packed import pack_parts, read_pack
from bcn_mm.formats.public.catalogue import LocalCopy
from bcn_mm.retrieval.features import extract_store
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.text.prototypes import PrototypeBuilder

RECOGNIZER = """\
_base_ = "finetune/small.py"
model = dict(
    backbone=dict(stage_blocks=[1], base_channels=1, expansion=4, reduction=4),
    cls_head=dict(in_channels=4, num_classes=2),
)
"""
# All but git's own folder, DVC's scratch files and the links.
STUDY_FILES = ("*", ".dvc/config", ".dvc/.gitignore", "configs/**/*", "profiles/**/*", "tools/*")
OWN_STUDY_FILES = (
    *STUDY_FILES,
    "clips/*",
    "reports/**/*.json",
    "text_model/*",
    "work/own/f*/**/*",
    "work/own/receipts/frozen@0.json",
)
SAMPLE_FILES = (
    "*.npz",
    "*.pth",
    "*.safetensors",
    "fetch_status.jsonl",
    "params.yaml",
    "sample_encoder.py",
    "*_model/*",
    "configs/recognizer.py",
    "copy/*",
    "data/samples/generated.json",
    "entries/**/*",
    "feature_cache/**/*",
    "*index/*",
    "interrupted/checkpoint.pth",
    "reports/samples/leakage/*",
    "reports/samples/records/**/*",
    "store/*",
    "text_side/text-side.json",
    "unfinished_*/**/*",
    "videos/*",
    "work/samples/checkpoints/**/*",
    "work/samples/fingerprints/*",
    "work/samples/packs/**/*",
    "work/samples/prototypes/**/*",
    "work/samples/retrieval/models/**/*",
    "work/samples/title_cache/**/*",
    "work/samples/zero_shot/**/*",
)


def _write_inputs():
    shutil.copyfile(HERE / "samples_params.yaml", "params.yaml")
    shutil.copy(HERE / "sample_encoder.py", ".")
    Path("configs/recognizer.py").write_text(RECOGNIZER)
    write_text_model(Path("text_model"), width=4)
    write_image_model(Path("image_model"), width=4)


def _run_study(params):
    perform_stages(params, "generate")
    # So that a pack and a record hold an unreadable clip.
    next(params.data.rglob("v_SlidingBar_g01_c01.avi")).write_bytes(b"no video")
    perform_stages(params, "pack_benchmark", "pack_corpus", "dedup", "prototypes")
    perform_stages(params, "first_stage", "second_stage", "evaluate", "diagnose")
    checkpoint = params.checkpoint("second_stage", 0, "bcn")
    recognizer = MODELS.build({**load_config(params.config("recognizer")).model, "_scope_": "mmaction"})
    recognizer.load_state_dict(_backbone(checkpoint), strict=False)
    torch.save({"state_dict": recognizer.state_dict()}, "recognizer.pth")
    perform_stages(params, "zero_shot", "retrieval")


def _backbone(checkpoint):
    weights = load_checkpoint(checkpoint)["state_dict"]
    return {name: tensor for name, tensor in weights.items() if name.startswith("backbone.")}


def _use_the_models(params):
    samples.VIDEOS.mkdir()
    for number, name in enumerate(["first.mp4", "second clip.mp4"]):
        shutil.copyfile(params.data / f"retrieval/msrvtt/videos/video{number}.mp4", samples.VIDEOS / name)
    checkpoint, model = params.checkpoint("second_stage", 0, "bcn"), params.retrieval_model("sea", 0, "model6")
    options = ("--workers", 0, "--cache", "feature_cache")
    _command("export", checkpoint, "--out", "exported.safetensors")
    _command("embed", checkpoint, samples.VIDEOS, "--out", "embedded.npz", "--views", 2, *options)
    extract_store(read_plain_folder(samples.VIDEOS).videos, FeatureSource(image_model="image_model"), Path("store"), 0)
    _command("index", samples.VIDEOS, "--model", model, "--out", "index", *options)
    _command("index", samples.VIDEOS, "--model", "image_model", "--out", "image_index", *options)
    _command("index", samples.VIDEOS, "--model", "image_model", "--weigh-frames", "--out", "frame_index", *options)
    write_colour(Path("colours/long.mp4"), "green", "red", seconds=10)
    write_colour(Path("colours/short.mp4"), "blue")
    _command("index", "colours", "--model", "sample_encoder:Colour", "--out", "colour_index", *options)
    Path("bank.txt").write_text("".join(f"{'r' * (n % 7)} {'g' * (n % 5)} {'b' * (n % 3)} {n}\n" for n in range(100)))
    _command(
        "index", "colours", "--model", "sample_encoder:Colour", "--bank", "bank.txt", "--out", "bank_index", *options
    )
    classes = write_classes(Path("classes"))
    _command("fit", classes, "--model", "sample_encoder:Colour", "--no-titles", "--out", "fitted.safetensors", *options)


def _write_small_formats(params):
    Path("copy").mkdir()
    LocalCopy("ucf101", checked=True, unpacked={"UCF101.rar": "0" * 64}).save(Path("copy"))
    EntryStore(Path("entries"), "sample").put(zip(keys_of(["first", "second"]), [b"1", b""], strict=True))
    write_search_model(Path("search_network"), "clip")
    encoder = QueryEncoder(load_encoder("search_network", precision="float32").model)
    encoder.folder = Path("text_side")
    assert encoder.prepare()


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


def _run_own_study():
    """With the clips inside its folder, and its parameters cut down to one seed and three methods."""
    samples.OWN.mkdir()
    with chdir(samples.OWN):
        rows = ["video,query,title"]
        for colour, thing in zip(COLOURS, ("ball", "disc", "ring"), strict=True):
            for number, motion in enumerate(["sliding", "bouncing"] * 3):
                clip = write_colour(Path(f"clips/{colour}{number}.mp4"), colour, shade=8 * number)
                rows.append(f"{clip.name},{colour},a {thing} {motion} {number}")
        Path("clips/corpus.csv").write_text("\n".join(rows) + "\n")
        shutil.copy(HERE / "sample_encoder.py", ".")
        write_text_model(Path("text_model"), width=4)
        _command("init", ".", "--data", "clips/corpus.csv", "--model", "sample_encoder:Colour")

        values = YAML().load(Path("params.yaml"))
        values["seeds"] = [0]
        values["frozen"].update(folds=2, adapter_channels=4)
        values["text"].update(model="text_model", max_clusters=2)
        values["methods"].update(from_scratch=["qs"], second_stage=["bcn"])
        for stage in ("first", "second"):
            values["recipe"]["train_cfg"][stage]["epochs"] = 2
        YAML().dump(values, Path("params.yaml"))
        subprocess.run(["bcn-mm", "run"], check=True)


def _command(*words):
    done = invoke(*words)
    assert done.exit_code == 0, done.output


def _write_archives(folder):
    NEUTRAL_FOLDER.mkdir()
    try:
        with chdir(NEUTRAL_FOLDER):
            _command("init", ".")
            write_archive(folder / "study.tar.xz", Path(), STUDY_FILES)
            _write_inputs()
            for step in (_run_study, _use_the_models, _write_small_formats, _leave_work_unfinished):
                step(samples.study())
            write_archive(folder / "samples.tar.xz", Path(), SAMPLE_FILES)
            _run_own_study()
            write_archive(folder / "own_study.tar.xz", samples.OWN, OWN_STUDY_FILES)
    finally:
        shutil.rmtree(NEUTRAL_FOLDER)


def _write_readings(release):
    values = {"kinds": list(FORMAT_VERSIONS)}
    with tempfile.TemporaryDirectory() as scratch:
        for readings in samples.READINGS.values():
            for reading in readings:
                folder = Path(scratch, reading.__name__)
                samples.unpack_samples(release, folder)
                sys.modules.pop("sample_encoder", None)  # of a folder that is gone
                with chdir(folder):
                    values[reading.__name__] = samples.plain(reading())
    lines = [f"{json.dumps(name)}: {json.dumps(value, ensure_ascii=False)}" for name, value in values.items()]
    (RELEASES / release / "readings.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    require_another_tree()
    (name,) = sys.argv[1:]
    (RELEASES / name).mkdir(exist_ok=True)
    _write_archives(RELEASES / name)
    _write_readings(name)
