# Text-to-query calibration only.
_base_ = "_base_/pretrain.py"

method = dict(name="BCN_Q", tables=[3])
model = dict(cls_head=dict(calibration=dict(rule="paper", query_to_text=False)))
