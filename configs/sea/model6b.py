_base_ = "model6.py"

method = dict(name="Model 6b")
pretrain = True
