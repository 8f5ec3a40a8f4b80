"""A reproducibility harness for weakly-supervised video representation learning."""

from bcn_mm.core import repeatable as _repeatable

__version__ = "0.1.0"

_repeatable.enter_if_asked()
