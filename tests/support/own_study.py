"""A tiny study as a user would have it: their own clips, and a loss, reader, encoder, protocol and stage of theirs."""

import json
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml import YAML

from bcn_mm.formats import read_dataset
from support.tiny_models import write_image_model

OWN_FILES = {
    "my_loss.py": """
from mmaction.registry import MODELS
from torch import nn

@MODELS.register_module()
class MeanGap(nn.Module):
    def forward(self, videos, titles, same_title):
        return (videos - titles).abs().mean()
""",
    "configs/mine.py": """
_base_ = "_base_/pretrain.py"
custom_imports = dict(imports=["bcn_mm.engine", "my_loss"])
method = dict(name="Mine", tables=[2])
model = dict(cls_head=dict(_delete_=True, type="TitleEmbeddingHead", loss_text=dict(type="MeanGap")))
""",
    "my_reader.py": """
import pandas as pd
from bcn_mm.formats import READERS, ClipTable

@READERS.register("my_list")
def read(path):
    rows = pd.read_json(path)
    labels, classes = pd.factorize(rows["action"])
    clips = pd.DataFrame({"id": rows["file"], "video": rows["file"], "label": labels, "split_1": rows["part"]})
    return ClipTable(path.parent, list(classes), clips)
""",
    "my_encoder.py": """
from bcn_mm.encoders import Encoder

class MeanColour(Encoder):
    def encode(self, frames):
        return frames.mean(axis=(0, 1, 2)) / 255
""",
    "my_protocol.py": """
import numpy as np
from bcn_mm.evaluation.feature_protocol import FeatureProtocol
from bcn_mm.evaluation.protocols import PROTOCOLS

@PROTOCOLS.register("first_class")
class FirstClass(FeatureProtocol):
    def scores(self, train, labels, test):
        return np.tile(-np.arange(labels.max() + 1.0), (len(test), 1))
""",
    "my_stage.py": """
from bcn_mm.study.stage import stage

@stage("count", inputs=["{reports}/records/from_scratch/"], outputs=["{reports}/count.txt"], parameters=["profile"])
def count(params):
    records = list((params.reports / "records/from_scratch").rglob("*.json"))
    (params.reports / "count.txt").write_text(f"{len(records)} in {params.profile}")
""",
}
CLIPS = Path("data/demo/corpus")
LATE_CLIP = "late.mp4"


def build_own_study(folder, run, write_tiny_params, text_model):
    """Runs all of it, and leaves in `trace.jsonl` what each job used."""
    run("bcn-mm", "init", folder)
    shutil.copytree(text_model, folder / "models/text")
    write_image_model(folder / "models/image", 8)
    for name, text in OWN_FILES.items():
        (folder / name).write_text(text)
    tracer = (sys.executable, Path(__file__).with_name("tracer.py"), "trace.jsonl")
    write_tiny_params(folder, retrieval=_shrink_search)
    run(*tracer, "generate", cwd=folder)
    _list_as_a_user_would(folder)
    with edited_params(folder) as values:
        _use_own_parts(values)
    run("bcn-mm", "graph", "--params", "params.yaml", cwd=folder)
    run(*tracer, cwd=folder)
    return folder


@contextmanager
def edited_params(folder):
    values = YAML(typ="safe").load(folder / "params.yaml")
    yield values
    YAML().dump(values, folder / "params.yaml")


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def _shrink_search(values):
    counts = {"train": 12, "val": 4, "test": 6, "gifs": 2, "images": 2, "shots": 20, "topics": 2}
    values["generate"]["demo"]["captioned"] = counts
    search = values["retrieval"]["sea"]
    search.update(models=["model1", "model6c"], by_features=["model6c"], fusions={})
    search["data"]["features"]["image"] = {"name": "Colour", "model": "my_encoder:MeanColour"}
    search["data"]["features"]["clip"] = {"name": "Frames", "image_model": "models/image", "samples": 1}
    search["recipe"]["encoders"]["bert"]["model"] = "models/text"
    search["recipe"] |= {"schedule": {"epochs": 2, "batch_size": 32}, "words": {"width": 8, "least_count": 2}}


def _list_as_a_user_would(folder):
    corpus = read_dataset(folder / CLIPS / "generated_video.csv", "yovo")
    rows = corpus.clips.assign(query=[corpus.classes[label] for label in corpus.clips["label"]])
    rows = rows[["video", "query", "title"]].drop_duplicates("video").reset_index(drop=True)
    rows.loc[len(rows)] = [LATE_CLIP, *rows.loc[0, ["query", "title"]]]
    rows.to_csv(folder / CLIPS / "corpus.csv", index=False)

    labelled = read_dataset(folder / "data/demo/ucf101", "ucf101")
    listed = [
        {"file": str(labelled.segment(row).path.relative_to(folder / "data/demo")), "action": label, "part": part}
        for row, (label, part) in enumerate(labelled.clips[["label", "split_1"]].to_numpy())
    ]
    named = [{**one, "action": labelled.classes[one["action"]]} for one in listed]
    (folder / "data/demo/labelled.json").write_text(json.dumps(named))


def _use_own_parts(values):
    values.update(generate={}, plugins=["my_reader", "my_protocol", "my_stage"], claims=["bcn"])
    source = {"path": "corpus/corpus.csv", "format": "corpus", "watch": "corpus/corpus.csv"}
    values["corpora"] = {"small": {"name": "web videos", "source": source}}
    values["benchmarks"]["ucf101"].update(source={"path": "labelled.json", "format": "my_list"}, protocol={"views": 2})
    values["text"]["model"] = "models/text"
    values["methods"]["from_scratch"] = ["qs", "mine"]
    values["recipe"]["train_dataloader"]["dataset"]["max_unreadable"] = 0.1
    comparisons = values["comparisons"]
    comparisons["method_recipes"]["cpd"]["model"]["cls_head"]["text_model"] = "models/text"
    comparisons["pretrain"] = [{"method": "cpd", "corpus": "small"}]
    comparisons["transfer"] = [{"method": "cpd", "group": "small", "protocols": ["first_class", "finetune"]}]
    values["models"] = {"colour": {"name": "Mean colour", "model": "my_encoder:MeanColour", "tables": [3, 5]}}
    values["sweeps"] = {"threshold": {"parameter": "calibration.query_threshold", "values": [0.01, 0.47]}}
