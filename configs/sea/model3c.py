_base_ = "model3.py"

method = dict(name="Model 3c")
features = ["image", "clip"]
