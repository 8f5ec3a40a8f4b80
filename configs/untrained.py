# The network as initialised: what the linear protocol reaches with no pre-training.
_base_ = "_base_/pretrain.py"

method = dict(name="Untrained", tables=[2, 3])
train_cfg = dict(stages=[])
