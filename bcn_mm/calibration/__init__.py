"""Equations 4-10 and Algorithm 1 on plain tensors, and the store of running text targets."""

from bcn_mm.calibration.equations import Branch, Calibration, calibrate, soft_cross_entropy
from bcn_mm.calibration.running import History, smooth_text_targets
from bcn_mm.calibration.settings import CalibrationSettings
from bcn_mm.calibration.store import BoundedStore, ExactStore, TargetStore, build_store

__all__ = [
    "BoundedStore",
    "Branch",
    "Calibration",
    "CalibrationSettings",
    "ExactStore",
    "History",
    "TargetStore",
    "build_store",
    "calibrate",
    "smooth_text_targets",
    "soft_cross_entropy",
]
