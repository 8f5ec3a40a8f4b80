"""Result records whose predictions are made to order."""

from bcn_mm.results.records import Record, SplitResult, mean_metrics

BOTH = {"loss_query": {"type": "SoftTargetLoss"}, "loss_text": {"type": "SoftTargetLoss"}}


def split_of(hits, *, number=1, groups=(), ids=None):
    """Every label is 0. A miss has it second, so top-5 is 100. No classifier was fitted."""
    ids, predictions = ids or [f"v{n}" for n in range(len(hits))], [[0, 1] if hit else [1, 0] for hit in hits]
    top1 = 100 * sum(hits) / len(hits)
    return SplitResult(number, 0, len(hits) + 1, len(hits), top1, 100, ids, [0] * len(hits), predictions, list(groups))


def record(name, top1=0, *, splits=None, head=BOTH, iterations=100, rates=None, seed=0, tables=(2, 3), dataset="d"):
    """Without `splits`, the first `top1` of 100 videos are right."""
    corpus = {"clips": 9, "unreadable": 0, "queries": 2, "prototypes": 3, "text_model": "bert"}
    training = {
        "iterations": iterations,
        "firing_rates": rates or {},
        "last_epoch": {},
        "corpus": {**corpus, "dropped_mass": {"mean": 0, "max": 0}},
        "settings": {"model": {"cls_head": head}},
    }
    splits = splits or [split_of([video < top1 for video in range(100)])]
    method, protocol = {"name": name, "tables": tables}, {"views": 10, "cost": 8, "neighbours": 20}
    return Record(method, dataset, seed, protocol, mean_metrics(splits), training, {}, {}, list("abcdefgh"), splits)
