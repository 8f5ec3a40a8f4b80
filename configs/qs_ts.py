# Both primary supervisions, without calibration.
_base_ = "_base_/pretrain.py"

method = dict(name="QS+TS", tables=[3])
