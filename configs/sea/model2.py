_base_ = "base.py"

method = dict(name="Model 2")
model = dict(type="W2VVPlusPlus", encoders=["netvlad"])
