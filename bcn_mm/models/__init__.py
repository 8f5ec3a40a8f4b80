"""Importing this registers the backbone, recognizer, heads and losses in mmaction2's `MODELS`."""

from bcn_mm.models import compat  # noqa: F401  (must come first)

# isort: split
from bcn_mm.models import unpickling  # noqa: F401  (changes how mmengine reads checkpoints)
from bcn_mm.models.adapter import FeatureAdapter
from bcn_mm.models.bcn_head import BCNHead
from bcn_mm.models.control_head import SoftenedHead
from bcn_mm.models.cpd_head import CPDHead
from bcn_mm.models.embedding_head import TitleEmbeddingHead
from bcn_mm.models.hub_backbone import HubBackbone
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
    "FeatureAdapter",
    "HubBackbone",
    "InfoNCELoss",
    "LGDResNet3d",
    "ShallowResNetTSM",
    "SoftTargetLoss",
    "SoftenedHead",
    "TitleEmbeddingHead",
    "TitleRegressionLoss",
    "TripletRankingLoss",
]
