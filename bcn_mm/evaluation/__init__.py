"""Features and the linear protocol. Only `features` and what builds on it import OpenMMLab."""

from bcn_mm.evaluation.svm import linear_svm

__all__ = ["linear_svm"]
