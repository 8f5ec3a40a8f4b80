"""Features, the protocols and statistics. Only `features` and what builds on it import OpenMMLab."""

from bcn_mm.evaluation.knn import knn
from bcn_mm.evaluation.svm import linear_svm

__all__ = ["knn", "linear_svm"]
