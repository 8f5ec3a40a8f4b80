_base_ = "lgd.py"

model = dict(
    type="Recognizer2D",
    backbone=dict(
        _delete_=True,
        type="ShallowResNetTSM",
        depth=18,
        pretrained2d=False,
        num_stages=1,
        out_indices=(0,),
        strides=(1,),
        dilations=(1,),
        non_local=(0,),
        is_shift=True,
    ),
    cls_head=dict(type="TSMHead", in_channels=64),
    data_preprocessor=dict(format_shape="NCHW"),
)

# Eight single frames in place of one clip.
_base_.train_dataloader.dataset.pipeline[0].update(clip_len=1, num_clips=8)
_base_.test_dataloader.dataset.pipeline[0].update(clip_len=1, num_clips=8, twice_sample=True)
_base_.train_dataloader.dataset.pipeline[-2].input_format = "NCHW"
_base_.test_dataloader.dataset.pipeline[-2].input_format = "NCHW"
