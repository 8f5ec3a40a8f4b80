# Bootstrapping without titles.
_base_ = "qs_ts_bootstrapping.py"

method = dict(name="QS, bootstrapping", titles=False)
model = dict(cls_head=dict(loss_text=None))
