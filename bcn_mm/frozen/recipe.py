"""The recipe for a frozen trunk, at a corpus's size."""

import math

_FULL_BATCH, _FEWEST_STEPS = 256, 100
# A batch must still fit once the test side, its copies and the unreadable clips are gone.
_BATCH_SHARE = 0.25
_FIRST_EPOCHS, _SECOND_EPOCHS = 6, 3
_FIRST_RATE, _SECOND_RATE = 0.01, 0.003


def recipe_for(clips: int) -> dict[str, object]:
    """Few clips get smaller batches, lower rates and more epochs.

    The rate falls as fast as the batch, because a layer that has more inputs than clips can learn any labels by heart.
    """
    batch = min(max(2 ** math.floor(math.log2(clips * _BATCH_SHARE)), 2), _FULL_BATCH)
    longer = math.ceil(_FEWEST_STEPS * batch / (_FIRST_EPOCHS * clips))

    def stage(epochs: int, rate: float) -> dict[str, object]:
        return {"epochs": epochs * longer, "lr": round(rate * batch / _FULL_BATCH, 8), "decay": "cosine"}

    return {
        "cpu_threads": 1,
        "log_level": "WARNING",
        "model": {"cls_head": {"dropout_ratio": 0.5}},
        "optim_wrapper": {"optimizer": {"weight_decay": 0.1}},
        # The unreadable clips have been counted and reported by now.
        "train_dataloader": {"batch_size": batch, "dataset": {"max_unreadable": 1.0}},
        "train_cfg": {
            "total_batch": batch,
            "first": stage(_FIRST_EPOCHS, _FIRST_RATE) | {"warmup": 0.05},
            "second": stage(_SECOND_EPOCHS, _SECOND_RATE),
        },
    }
