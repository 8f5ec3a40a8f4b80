# Both targets give a fifth of their mass to the head's own best class.
_base_ = "_base_/pretrain.py"

method = dict(name="QS+TS, bootstrapping", tables=[3])
model = dict(cls_head=dict(type="SoftenedHead", towards="prediction", share=0.2))
