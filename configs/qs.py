# The primary query supervision of Eq. 2.
_base_ = "_base_/pretrain.py"

method = dict(name="QS", tables=[3])
model = dict(cls_head=dict(loss_text=None))
