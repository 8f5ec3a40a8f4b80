_base_ = "model2.py"

method = dict(name="Model 2c")
features = ["image", "clip"]
