# In-batch contrast of videos and titles.
_base_ = "_base_/pretrain.py"

method = dict(name="InfoNCE", tables=[2])
model = dict(
    cls_head=dict(
        _delete_=True,
        type="TitleEmbeddingHead",
        embed_channels=256,
        loss_text=dict(type="InfoNCELoss", temperature=0.07),
    ),
)
