_base_ = "i3d.py"

model = dict(
    backbone=dict(
        type="ResNet2Plus1d",
        depth=18,
        conv_cfg=dict(type="Conv2plus1d"),
        conv1_kernel=(3, 7, 7),
        temporal_strides=(1, 2),
    ),
    cls_head=dict(in_channels=32),
)
