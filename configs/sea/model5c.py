_base_ = "model5.py"

method = dict(name="Model 5c")
features = ["image", "clip"]
