"""The protocols by name. Each is imported only when it is asked for."""

from bcn_mm.core.registry import Registry

_BUILT_IN = {
    "few_shot": "bcn_mm.evaluation.protocols.on_features:FewShot",
    "finetune": "bcn_mm.evaluation.protocols.finetune:FineTuning",
    "knn": "bcn_mm.evaluation.protocols.on_features:NearestNeighbours",
    "linear": "bcn_mm.evaluation.protocols.on_features:Linear",
    "retrieval": "bcn_mm.evaluation.protocols.retrieval:Examination",
    "zero_shot": "bcn_mm.evaluation.protocols.on_features:NearestSentence",
}
PROTOCOLS: Registry[type] = Registry("protocol", _BUILT_IN)
