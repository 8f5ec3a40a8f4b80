_base_ = "model5.py"

method = dict(name="Model 5b")
pretrain = True
