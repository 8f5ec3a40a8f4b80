_base_ = "model1.py"

method = dict(name="Model 1c")
features = ["image", "clip"]
