# The paper's backbone. Training sizes the head from the backbone and the corpus's prototypes.
model = dict(
    type="BCNRecognizer",
    data_preprocessor=dict(type="ClipPreprocessor"),
    backbone=dict(type="LGDResNet3d", depth=50),
    cls_head=dict(
        type="BCNHead",
        dropout_ratio=0.5,
        loss_query=dict(type="SoftTargetLoss"),
        loss_text=dict(type="SoftTargetLoss"),
    ),
)
