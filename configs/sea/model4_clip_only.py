_base_ = "model4.py"

method = dict(name="Model 4, clip features only")
features = ["clip"]
