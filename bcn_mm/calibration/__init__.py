"""Equations 4-10 and Algorithm 1 on plain tensors, and the store of running text targets."""

from bcn_mm.calibration.equations import Branch, Calibration, calibrate, soft_cross_entropy
from bcn_mm.calibration.running import BoundedStore, ExactStore, History, TargetStore, build_store, smooth_text_targets
from bcn_mm.core.calibration_settings import CalibrationSettings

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
