# The paper gives no fine-tuning recipe. This is mmaction2's for I3D on Kinetics, at the pre-training's clip size.
# The backbone comes from the checkpoint, and the classes from the data set.
_base_ = ["mmaction::_base_/schedules/sgd_100e.py", "mmaction::_base_/default_runtime.py"]

model = dict(
    type="Recognizer3D",
    backbone=dict(type="LGDResNet3d", depth=50),
    cls_head=dict(type="I3DHead", in_channels=2048, num_classes=400, dropout_ratio=0.5, average_clips="prob"),
    data_preprocessor=dict(
        type="ActionDataPreprocessor", mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375], format_shape="NCTHW"
    ),
)

_pack = [dict(type="FormatShape", input_format="NCTHW"), dict(type="PackActionInputs")]
train_dataloader = dict(
    batch_size=8,
    num_workers=8,
    dataset=dict(
        pipeline=[
            dict(type="SampleFrames", clip_len=32, frame_interval=1, num_clips=1),
            dict(type="DecodeListedFrames"),
            dict(type="MultiScaleCrop", input_size=112, scales=(1, 0.875, 0.75, 0.66), random_crop=True),
            dict(type="Resize", scale=(112, 112), keep_ratio=False),
            dict(type="Flip", flip_ratio=0.5),
            *_pack,
        ]
    ),
)
test_dataloader = dict(
    batch_size=1,
    num_workers=8,
    dataset=dict(
        pipeline=[
            dict(type="SampleFrames", clip_len=32, frame_interval=1, num_clips=10, test_mode=True),
            dict(type="DecodeListedFrames"),
            dict(type="Resize", scale=(-1, 128)),
            dict(type="ThreeCrop", crop_size=128),
            *_pack,
        ]
    ),
)
auto_scale_lr = dict(base_batch_size=64)
