_base_ = "base.py"

method = dict(name="Model 6")
model = dict(type="SEA", encoders=["bow", "w2v", "gru", "bert"])
