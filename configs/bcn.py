# Both calibrations, by the paper's equations.
_base_ = "_base_/pretrain.py"

method = dict(name="BCN", tables=[3])
model = dict(cls_head=dict(calibration=dict(rule="paper")))
