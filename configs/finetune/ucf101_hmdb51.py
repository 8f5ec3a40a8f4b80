# mmaction2's recipe for fine-tuning C3D on UCF101, the only one that it ships for a data set of this size.
_base_ = "kinetics.py"

train_cfg = dict(max_epochs=45)
param_scheduler = [dict(type="MultiStepLR", by_epoch=True, milestones=[20, 40], gamma=0.1)]
optim_wrapper = dict(optimizer=dict(lr=0.001, weight_decay=5e-4))
train_dataloader = dict(batch_size=30)
auto_scale_lr = dict(base_batch_size=240)
