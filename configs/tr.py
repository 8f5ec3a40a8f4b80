# Triplet ranking of videos and titles.
_base_ = "_base_/pretrain.py"

method = dict(name="TR", tables=[2])
model = dict(
    cls_head=dict(
        _delete_=True,
        type="TitleEmbeddingHead",
        embed_channels=256,
        loss_text=dict(type="TripletRankingLoss", margin=0.2),
    ),
)
