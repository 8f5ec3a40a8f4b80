# Regression onto the title's feature.
_base_ = "_base_/pretrain.py"

method = dict(name="RG", tables=[2])
model = dict(
    cls_head=dict(_delete_=True, type="TitleEmbeddingHead", loss_text=dict(type="TitleRegressionLoss")),
)
