"""Any model as clips -> vectors, and the one feature cache. Light to import: each kind loads when it is asked for."""

from bcn_mm.encoders.base import Encoder
from bcn_mm.encoders.notation import ENCODERS, load_encoder, parse_model

__all__ = ["ENCODERS", "Encoder", "load_encoder", "parse_model"]
