_base_ = "model4.py"

method = dict(name="Model 4c")
features = ["image", "clip"]
