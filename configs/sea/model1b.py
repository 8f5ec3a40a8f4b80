_base_ = "model1.py"

method = dict(name="Model 1b")
pretrain = True
