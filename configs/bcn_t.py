# Query-to-text calibration only.
_base_ = "_base_/pretrain.py"

method = dict(name="BCN_T", tables=[3])
model = dict(cls_head=dict(calibration=dict(rule="paper", text_to_query=False)))
