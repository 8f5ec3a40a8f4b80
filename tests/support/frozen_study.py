"""A tiny study on a frozen trunk, with zero-shot search, made from the real profile's parameters."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from bcn_mm.video.encode import write_video
from support import REPOSITORY

COLOURS = {"ball": (200, 40, 40), "dog": (40, 200, 40), "car": (40, 40, 200)}
CLIPS = 60
ENCODER = f"""
import numpy as np
from bcn_mm.encoders import Encoder

COLOURS = {COLOURS}

class Colour(Encoder):
    frames = 1

    def encode(self, frames):
        return np.append(frames.mean(axis=(0, 1, 2)), 50)

    def encode_sentences(self, sentences):
        return np.array([[*COLOURS[sentence.split()[1]], 50] for sentence in sentences], np.float32)
"""


def write_msrvtt(root, count=CLIPS):
    """A clip's colour shows its category, and two clips share a source. The last twelve are the 1k-A list."""
    rng, videos, sentences = np.random.default_rng(0), [], []
    for number in range(count):
        category, name = number // 2 % 3, f"video{number}"
        word, colour = list(COLOURS.items())[category]
        write_video(
            root / f"videos/{name}.mp4", np.full((2, 16, 16, 3), colour + rng.integers(-30, 30, 3), np.uint8), rate=2
        )
        split = "validate" if number < 6 else "train"
        videos.append({"video_id": name, "category": category, "url": f"watch?v=source{number // 2}", "split": split})
        endings = rng.choice(["sliding", "bouncing", "circling", "zooming"], 6)
        sentences += [
            {"video_id": name, "caption": f"a {word} {ending} {place}"} for place, ending in enumerate(endings)
        ]
    (root / "videodatainfo.json").write_text(json.dumps({"videos": videos, "sentences": sentences}))
    tested = [f"video{number},one {list(COLOURS)[number // 2 % 3]}" for number in range(count - 12, count)]
    (root / "MSRVTT_JSFUSION_test.csv").write_text("\n".join(["video_id,sentence", *tested]))
    (root / "MSRVTT_train.9k.csv").write_text("\n".join(["video_id", *(f"video{n}" for n in range(count - 12))]))


def build_frozen_study(folder, run, text_model):
    run("bcn-mm", "init", folder)
    shutil.rmtree(folder / "profiles")
    write_msrvtt(folder / "data/real/msrvtt")
    for part, shades in (("train", (0, 5, 10)), ("test", (15, 20))):
        for word, colour in COLOURS.items():
            for shade in shades:
                frames = np.full((2, 16, 16, 3), np.add(colour, shade), np.uint8)
                write_video(folder / f"data/real/other/{part}/{word}/{shade}.mp4", frames, rate=2)
    (folder / "my_encoder.py").write_text(ENCODER)
    values = YAML(typ="safe").load(REPOSITORY / "profiles/real/params.yaml") | {"public": {}}
    _shrink(values, text_model)
    YAML().dump(values, folder / "params.yaml")
    run("bcn-mm", "graph", "--params", "params.yaml", cwd=folder)
    run(sys.executable, Path(__file__).with_name("tracer.py"), "trace.jsonl", cwd=folder)
    return folder


def _shrink(values, text_model):
    values.update(root=".", seeds=[0, 1, 2])
    values["features"] = {"dinov2": {"model": "my_encoder:Colour", "folders": ["msrvtt/videos", "other"]}}
    values["frozen"] = {key: values["frozen"][key] for key in ("features", "cross_validated", "folds", "heads")}
    values["frozen"].update(shots=2, flipped={"uniform": 0.4}, learners=["logistic", "fit"], ceilings=["qs_ts"])
    values["corpora"] = {name: values["corpora"][name] for name in ("search", "uniform")}
    for data in (*values["corpora"].values(), values["benchmarks"]["categories"]):
        data["source"]["path"] = "msrvtt"
    values["benchmarks"]["ucf101_15"] = {"heading": "Other", "source": {"path": "other", "format": "folders"}}
    values["text"].update(model=str(text_model), max_clusters=2)
    values["methods"].update(from_scratch=["qs"], second_stage=["qs_ts", "bcn"])
    values["recipe"]["train_dataloader"]["batch_size"] = values["recipe"]["train_cfg"]["total_batch"] = 12
    values["recipe"]["train_cfg"]["first"]["epochs"] = values["recipe"]["train_cfg"]["second"]["epochs"] = 2
    swept = {"parameter": "calibration.query_threshold", "values": [0.01, 0.5], "rows": ["search.bcn"]}
    values["sweeps"] = {"query": swept}
    search = values["retrieval"]["sea"]
    for one in (*search["data"]["train"], search["data"]["val"]):
        one["path"] = "msrvtt"
    search.update(seeds=[0], models=["model1"], zero_shot={"siglip": {"name": "Colour", "model": "my_encoder:Colour"}})
    search["zero_shot"]["banked"] = {"name": "Banked", "model": "my_encoder:Colour", "bank": 10}
    search["fusions"] = {"sea_siglip": {"name": "Both", "models": ["model1", "siglip"]}}
    search["recipe"] |= {"schedule": {"epochs": 1}, "words": {"least_count": 1}}
