# Generalised cross-entropy (Zhang and Sabuncu, 2018) in place of the query loss, on queries and titles.
_base_ = "_base_/pretrain.py"

method = dict(name="QS+TS, GCE", tables=[3])
model = dict(cls_head=dict(loss_query=dict(type="GeneralisedCrossEntropy", power=0.7)))
