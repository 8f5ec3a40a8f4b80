# The released rule with the released solver's second stage. Its budget differs from the tables' rows.
_base_ = "_base_/pretrain.py"

method = dict(name="BCN (released rule and schedule)", tables=[3])
model = dict(cls_head=dict(calibration=dict(rule="released")))
train_cfg = dict(second=dict(iterations=420_000, lr=0.008, decay="cosine", nesterov=True, max_grad_norm=160))
