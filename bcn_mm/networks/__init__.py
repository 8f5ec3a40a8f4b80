"""Networks in plain torch, which can be timed or used where OpenMMLab is not installed."""
