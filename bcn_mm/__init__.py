"""A reproducibility harness for weakly-supervised video representation learning."""

from bcn_mm import moved

__version__ = "0.1.0"

moved.install()
