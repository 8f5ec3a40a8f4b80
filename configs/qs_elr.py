# Early-learning regularisation (Liu et al., 2020) with its settings for WebVision, on the queries alone.
_base_ = "_base_/pretrain.py"

method = dict(name="QS, ELR", tables=[3], titles=False)
model = dict(cls_head=dict(type="ELRHead", loss_text=None, momentum=0.7, strength=3.0))
