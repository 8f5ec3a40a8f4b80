_base_ = "model3.py"

method = dict(name="Model 3b")
pretrain = True
