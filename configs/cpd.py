# Cross-modal pair discrimination, the rows marked * in Tables 4 to 6. Its curriculum is the two stages.
_base_ = "_base_/pretrain.py"

method = dict(name="CPD*", tables=[2])
model = dict(
    cls_head=dict(
        _delete_=True,
        type="CPDHead",
        text_model="distilbert/distilbert-base-uncased@12040accade4e8a0f71eabdb258fecc2e7e948be",
        dropout_ratio=0.0,
    ),
)
find_unused_parameters = True  # the text model is frozen in stage 1
