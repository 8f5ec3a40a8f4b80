_base_ = "model1.py"

method = dict(name="Model 1, full size")
full_size = True  # a profile's recipe does not narrow it
cpu_threads = 1
log_level = "WARNING"
