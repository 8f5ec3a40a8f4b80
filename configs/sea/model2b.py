_base_ = "model2.py"

method = dict(name="Model 2b")
pretrain = True
