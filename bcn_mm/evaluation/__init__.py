"""The protocols, and the classifiers behind them. Light to import."""

from bcn_mm.evaluation.knn import knn
from bcn_mm.evaluation.svm import linear_svm

__all__ = ["knn", "linear_svm"]
