_base_ = "lgd.py"

_pathway = dict(
    type="resnet3d",
    depth=50,
    pretrained2d=False,
    num_stages=2,
    stage_blocks=(1, 1),
    out_indices=(1,),
    spatial_strides=(1, 2),
    temporal_strides=(1, 1),
    dilations=(1, 1),
    non_local=(0, 0),
    zero_init_residual=False,
)
model = dict(
    backbone=dict(
        _delete_=True,
        type="ResNet3dSlowFast",
        resample_rate=4,
        speed_ratio=4,
        channel_ratio=4,
        slow_pathway=dict(_pathway, lateral=True, base_channels=16, conv1_kernel=(1, 7, 7), inflate=(0, 1)),
        fast_pathway=dict(_pathway, lateral=False, base_channels=4, conv1_kernel=(5, 7, 7), inflate=(1, 1)),
    ),
    cls_head=dict(type="SlowFastHead", in_channels=128 + 32),
)
