"""Importing this registers the backbone, recognizer, heads and losses in mmaction2's `MODELS`."""

# ruff: noqa: F401
from bcn_mm.models import compat  # must come first

# isort: split
from bcn_mm.models import unpickling  # changes how mmengine reads checkpoints
from bcn_mm.models.backbones import FeatureAdapter, LGDResNet3d, ResidualAdapter, ShallowResNetTSM
from bcn_mm.models.bcn_head import BCNHead
from bcn_mm.models.control_head import SoftenedHead
from bcn_mm.models.cpd_head import CPDHead
from bcn_mm.models.elr_head import ELRHead
from bcn_mm.models.embedding_head import TitleEmbeddingHead
from bcn_mm.models.hub_backbone import HubBackbone
from bcn_mm.models.losses import (
    GeneralisedCrossEntropy,
    InfoNCELoss,
    SoftTargetLoss,
    TitleRegressionLoss,
    TripletRankingLoss,
)
from bcn_mm.models.recognizer import BCNRecognizer, ClipPreprocessor
