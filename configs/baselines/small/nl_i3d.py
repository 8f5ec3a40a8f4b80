_base_ = "i3d.py"

model = dict(
    backbone=dict(
        non_local=(1, 0),
        non_local_cfg=dict(sub_sample=True, use_scale=False, norm_cfg=dict(type="BN3d"), mode="dot_product"),
    )
)
