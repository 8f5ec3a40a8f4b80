"""The protocols, and the classifiers behind them. Light to import."""

from bcn_mm.evaluation.classifiers import knn, linear_svm

__all__ = ["knn", "linear_svm"]
