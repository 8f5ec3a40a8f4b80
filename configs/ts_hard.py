# Classification into the title's own cluster.
_base_ = "_base_/pretrain.py"

method = dict(name="TS-", tables=[2])
model = dict(cls_head=dict(loss_query=None, hard_text_targets=True))
