# Both calibrations as the authors' released layer computes them, on the paper's schedule.
_base_ = "_base_/pretrain.py"

method = dict(name="BCN (released rule)", tables=[3])
model = dict(cls_head=dict(calibration=dict(rule="released")))
