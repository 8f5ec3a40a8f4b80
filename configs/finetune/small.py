# For the demo: 8x24x24 clips, a short schedule, and two clips by three crops.
_base_ = "kinetics.py"

model = dict(cls_head=dict(dropout_ratio=0.0))
train_cfg = dict(max_epochs=16)
param_scheduler = [dict(type="CosineAnnealingLR", by_epoch=True, convert_to_iter_based=True)]
optim_wrapper = dict(optimizer=dict(lr=0.05, fused=True), clip_grad=dict(max_norm=5))
train_dataloader = dict(batch_size=16, num_workers=1)
test_dataloader = dict(batch_size=16, num_workers=1)
auto_scale_lr = dict(base_batch_size=16)
default_hooks = dict(checkpoint=dict(interval=-1), logger=dict(interval=1000, ignore_last=False))
cpu_threads = 1

_base_.train_dataloader.dataset.pipeline[0].clip_len = 8
_base_.train_dataloader.dataset.pipeline[2].input_size = 24
_base_.train_dataloader.dataset.pipeline[3].scale = (24, 24)
_base_.test_dataloader.dataset.pipeline[0].update(clip_len=8, num_clips=2)
_base_.test_dataloader.dataset.pipeline[2].scale = (-1, 24)
_base_.test_dataloader.dataset.pipeline[3].crop_size = 24
