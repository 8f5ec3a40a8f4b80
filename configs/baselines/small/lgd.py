# Every small baseline trains from scratch on this schedule, which is longer than the fine-tuning's.
_base_ = "../../finetune/small.py"

model = dict(
    backbone=dict(stage_blocks=(1, 1), base_channels=16, expansion=4, reduction=4, stem_kernel=(4, 4, 4)),
    cls_head=dict(in_channels=128),
)
train_cfg = dict(max_epochs=30)
