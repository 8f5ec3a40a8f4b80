# Early-learning regularisation (Liu et al., 2020) with its settings for WebVision, on queries and titles.
_base_ = "_base_/pretrain.py"

method = dict(name="QS+TS, ELR", tables=[3])
model = dict(cls_head=dict(type="ELRHead", momentum=0.7, strength=3.0))
