_base_ = "base.py"

method = dict(name="Model 1")
model = dict(type="W2VVPlusPlus", encoders=["bow"])
