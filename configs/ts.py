# The primary text supervision of Eq. 1 and 3.
_base_ = "_base_/pretrain.py"

method = dict(name="TS", tables=[2, 3])
model = dict(cls_head=dict(loss_query=None))
