_base_ = "base.py"

method = dict(name="Model 4")
model = dict(type="SEA", encoders=["bow", "w2v"])
