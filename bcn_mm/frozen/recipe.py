"""A recipe for a frozen trunk, at a corpus's size."""

import math
from collections.abc import Mapping

_FULL_BATCH, _FEWEST_STEPS = 256, 100
# A batch must still fit once the test side, its copies and the unreadable clips are gone.
_BATCH_SHARE = 0.25


def fit_to_size(recipe: Mapping[str, dict], clips: int) -> None:
    """Few clips get smaller batches, lower rates and more epochs. `recipe` is changed.

    The rate falls as fast as the batch, because a layer that has more inputs than clips can learn any labels by heart.
    """
    batch = min(max(2 ** math.floor(math.log2(clips * _BATCH_SHARE)), 2), _FULL_BATCH)
    schedule = recipe["train_cfg"]
    recipe["train_dataloader"]["batch_size"] = schedule["total_batch"] = batch
    longer = math.ceil(_FEWEST_STEPS * batch / (schedule["first"]["epochs"] * clips))
    for stage in (schedule["first"], schedule["second"]):
        stage.update(epochs=stage["epochs"] * longer, lr=round(stage["lr"] * batch / _FULL_BATCH, 8))
