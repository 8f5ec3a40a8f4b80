_base_ = "lgd.py"

model = dict(
    backbone=dict(
        _delete_=True,
        type="ResNet3d",
        depth=50,
        pretrained2d=False,
        base_channels=16,
        num_stages=2,
        stage_blocks=(1, 1),
        out_indices=(1,),
        spatial_strides=(1, 2),
        temporal_strides=(1, 1),
        dilations=(1, 1),
        inflate=(1, 1),
        non_local=(0, 0),
        conv1_kernel=(5, 7, 7),
        conv1_stride_t=2,
        zero_init_residual=False,
    )
)
