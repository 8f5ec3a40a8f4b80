# Both targets give a tenth of their mass to all classes alike.
_base_ = "_base_/pretrain.py"

method = dict(name="QS+TS, label smoothing", tables=[3])
model = dict(cls_head=dict(type="SoftenedHead", towards="uniform", share=0.1))
