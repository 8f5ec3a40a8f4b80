"""BCN's second-stage loss at batch 256, forward and backward, beside plain soft cross-entropy on the same two heads.

It is timed from the pooled features, through the heads, and again from the logits alone.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from turns import in_turns

from bcn_mm.calibration import History
from bcn_mm.core.device import keep_freed_memory
from bcn_mm.models import BCNHead

BATCH, WIDTH, KEPT = 256, 2048, 16
VOCABULARIES = {"YOVO-3M": (2015, 6819), "YOVO-10M": (18_305, 65_766)}
Logits = dict[str, Tensor]


def compare(name: str, queries: int, prototypes: int) -> None:
    head = BCNHead(num_queries=queries, num_prototypes=prototypes, calibration={}).eval()
    head.stage = 2
    maps = torch.rand(BATCH, WIDTH, 1, 1, 1, requires_grad=True)
    ids, weights = torch.rand(BATCH, prototypes).topk(KEPT).indices, torch.rand(BATCH, KEPT).softmax(dim=1)
    supervision = {
        "query": torch.randint(queries, (BATCH,)),
        "target_ids": ids,
        "target_weights": weights,
        "prototype_query": torch.arange(prototypes) % queries,
        "history": History(torch.rand(BATCH, prototypes).softmax(dim=1), torch.ones(BATCH, dtype=torch.bool)),
    }
    text_targets = torch.zeros(BATCH, prototypes).scatter_(1, ids, weights)

    def ours(logits: Logits) -> Tensor:
        head.rows_to_remember.clear()
        losses = head.loss_by_logits(logits, supervision)
        return losses["loss_query"] + losses["loss_text"]

    def plain(logits: Logits) -> Tensor:
        return cross_entropy(logits["query"], supervision["query"]) + cross_entropy(logits["text"], text_targets)

    fixed = {key: scores.detach() for key, scores in head(maps).items()}
    # Heads this unsure take neither branch, so the losses are equal. The work is the same whichever is taken.
    torch.testing.assert_close(ours(fixed), plain(fixed))

    def step(loss: Callable[[Logits], Tensor], logits: Callable[[], Logits]) -> None:
        head.zero_grad()
        loss(logits()).backward()

    starts = {
        "with the heads": lambda: head(maps),
        "from the logits": lambda: {key: scores.detach().requires_grad_() for key, scores in fixed.items()},
    }
    for start, logits in starts.items():
        one, peer = in_turns(partial(step, ours, logits), partial(step, plain, logits), turns=3)
        print(f"{name}, {start}: {one:.3f} s, plain {peer:.3f} s; {one / peer:.2f} times its time")


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    keep_freed_memory()
    for name, sizes in VOCABULARIES.items():
        compare(name, *sizes)
