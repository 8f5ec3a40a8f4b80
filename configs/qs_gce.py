# Generalised cross-entropy (Zhang and Sabuncu, 2018) in place of the query loss, on the queries alone.
_base_ = "_base_/pretrain.py"

method = dict(name="QS, GCE", tables=[3])
model = dict(cls_head=dict(loss_text=None, loss_query=dict(type="GeneralisedCrossEntropy", power=0.7)))
