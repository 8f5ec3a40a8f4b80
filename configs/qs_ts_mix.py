# Each target is half its own and half the other's, for every clip alike.
_base_ = "_base_/pretrain.py"

method = dict(name="QS+TS, fixed mix", tables=[3])
model = dict(cls_head=dict(type="SoftenedHead", towards="other_target", share=0.5))
