# From scratch: no ImageNet weights for this network were released.
_base_ = "../finetune/kinetics.py"
