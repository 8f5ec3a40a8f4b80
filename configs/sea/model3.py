_base_ = "base.py"

method = dict(name="Model 3")
model = dict(type="SEA", encoders=["bow", "netvlad"])
