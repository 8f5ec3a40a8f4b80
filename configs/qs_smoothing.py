# Label smoothing without titles.
_base_ = "qs_ts_smoothing.py"

method = dict(name="QS, label smoothing", titles=False)
model = dict(cls_head=dict(loss_text=None))
