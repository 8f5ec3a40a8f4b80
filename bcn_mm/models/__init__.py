"""Importing this registers the backbone, recognizer, heads and losses in mmaction2's `MODELS`."""

from bcn_mm.models import compat  # noqa: F401  (must come first)

# isort: split
from bcn_mm.models import exported  # noqa: F401  (registers the loader for safetensors)
from bcn_mm.models.bcn_head import BCNHead
from bcn_mm.models.cpd_head import CPDHead
from bcn_mm.models.embedding_head import TitleEmbeddingHead
from bcn_mm.models.lgd import LGDResNet3d
from bcn_mm.models.losses import InfoNCELoss, SoftTargetLoss, TitleRegressionLoss, TripletRankingLoss
from bcn_mm.models.preprocessor import ClipPreprocessor
from bcn_mm.models.recognizer import BCNRecognizer
from bcn_mm.models.shallow_tsm import ShallowResNetTSM

__all__ = [
    "BCNHead",
    "BCNRecognizer",
    "CPDHead",
    "ClipPreprocessor",
    "InfoNCELoss",
    "LGDResNet3d",
    "ShallowResNetTSM",
    "SoftTargetLoss",
    "TitleEmbeddingHead",
    "TitleRegressionLoss",
    "TripletRankingLoss",
]
