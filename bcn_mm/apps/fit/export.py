"""A checkpoint as a safetensors file, which others can load without trusting it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from mmaction.registry import MODELS

from bcn_mm.apps.fit.head import BACKBONE, BIAS, WEIGHT, Head
from bcn_mm.apps.fit.stored import Description, FeatureModel, write_classifier
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json
from bcn_mm.core.stored import stamp
from bcn_mm.core.tensor_files import write_tensors
from bcn_mm.denoising.learner import logistic
from bcn_mm.denoising.witnesses import centre_of, directions, one_hot
from bcn_mm.engine.checkpoint import RUN_KEY, load_checkpoint
from bcn_mm.engine.memory import TRAINED_ON, memory_in
from bcn_mm.formats.feature_table import FeatureTable
from bcn_mm.formats.marks import marks_as_text
from bcn_mm.models import BCNHead
from bcn_mm.models.unpickling import KIND

_STRENGTH = 3.0
_QUERY_LAYER = {WEIGHT: "cls_head.fc_query.weight", BIAS: "cls_head.fc_query.bias"}


def export_checkpoint(checkpoint: Path, out: Path) -> dict[str, Json]:
    """The backbone, and with a query head a classifier too. Returns what the header says of them."""
    stored = load_checkpoint(checkpoint)
    run, head, memory = stored[RUN_KEY], head_of(stored), marks_as_text(memory_in(stored))
    settings, method = run["settings"], run["method"]["name"]
    weights = stamp(KIND) | {"method": method, "hashes": run["hashes"], "clip": settings["dataset"].get("clip")}
    weights |= {key: settings["model"].get(key) for key in ("backbone", "data_preprocessor")}
    if WEIGHT not in head.tensors:
        if head.adapter:
            cause = "holds an adapter on a frozen trunk, with no backbone and no trained query head"
            raise InputError.at(checkpoint, f"{cause}; share the checkpoint itself, or give your head's --module")
        backbone = {name: one for name, one in stored["state_dict"].items() if name.startswith(BACKBONE)}
        # The marks are no tensor, which a strict loader would refuse.
        write_tensors(out, backbone, weights | {TRAINED_ON: memory})
        return weights
    classes = stored["meta"]["dataset_meta"]["classes"]
    description = Description(classes=classes, method=method, adapter=head.adapter, trained_on=memory)
    if not head.adapter:
        write_classifier(out, description, head, weights)
        return weights | {"classes": classes}
    trunk, views, resize = (settings["dataset"].get(key) for key in ("trunk", "views", "resize"))
    description.model = FeatureModel.named(trunk, run["corpus"]["trunk"], out, views, resize is not False)
    write_classifier(out, description, head)
    return stamp("classifier") | description.model_dump(exclude={TRAINED_ON})


def classifier_of(checkpoint: Path, clips: FeatureTable) -> Head:
    """Of a run on these `clips`. Without a query head it gets a logistic regression, fitted on the same labels."""
    head = head_of(load_checkpoint(checkpoint))
    if WEIGHT in head.tensors:
        return head
    adapted = head.adapted(clips.values)
    labels = one_hot(clips.clips["label"].to_numpy(), len(clips.classes)).toarray()
    layer = logistic(directions(adapted), labels, np.arange(len(clips)), _STRENGTH)
    return head.with_layer(layer, centre_of(adapted))


def head_of(checkpoint: Mapping[str, dict]) -> Head:
    """With the backbone's tensors. It has the query layer if that was trained, and is known to be used as BCN's is."""
    run, state = checkpoint[RUN_KEY], checkpoint["state_dict"]
    model, tensors = run["settings"]["model"], {name: one for name, one in state.items() if name.startswith(BACKBONE)}
    # A dotted name would be imported.
    kind = MODELS.module_dict.get(model["cls_head"]["type"])
    is_plain = all(getattr(kind, step, None) is getattr(BCNHead, step) for step in ("forward", "pool"))
    if is_plain and checkpoint["meta"]["iter"] and _QUERY_LAYER[WEIGHT] in state:
        tensors |= {name: state[theirs] for name, theirs in _QUERY_LAYER.items()}
    arrays = {name: np.array(one.numpy()) for name, one in tensors.items()}
    return Head(arrays, model["backbone"] if "trunk" in run["corpus"] else None)
