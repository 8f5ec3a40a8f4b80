# A gesture fills its video, so a clip takes every second frame.
_base_ = "small.py"

_base_.train_dataloader.dataset.pipeline[0].frame_interval = 2
_base_.test_dataloader.dataset.pipeline[0].frame_interval = 2
