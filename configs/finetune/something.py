# mmaction2's recipe for TSM on Something-Something V2: its schedule, and two clips by three crops.
_base_ = "kinetics.py"

train_cfg = dict(max_epochs=50)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=True, end=5),
    dict(type="MultiStepLR", by_epoch=True, milestones=[25, 45], gamma=0.1),
]
optim_wrapper = dict(optimizer=dict(lr=0.02, weight_decay=5e-4), clip_grad=dict(max_norm=20))
train_dataloader = dict(batch_size=16)
auto_scale_lr = dict(base_batch_size=128)

_base_.test_dataloader.dataset.pipeline[0].num_clips = 2
# A video that looped would reverse its gesture.
_base_.train_dataloader.dataset.pipeline[0].out_of_bound_opt = "repeat_last"
_base_.test_dataloader.dataset.pipeline[0].out_of_bound_opt = "repeat_last"
