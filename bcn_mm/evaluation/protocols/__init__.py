"""One module a protocol, named after it and imported only when it is asked for."""

from bcn_mm.core.registry import Registry

_BUILT_IN = {
    "few_shot": "bcn_mm.evaluation.protocols.few_shot:FewShot",
    "finetune": "bcn_mm.evaluation.protocols.finetune:FineTuning",
    "knn": "bcn_mm.evaluation.protocols.knn:NearestNeighbours",
    "linear": "bcn_mm.evaluation.protocols.linear:Linear",
    "retrieval": "bcn_mm.evaluation.protocols.retrieval:Examination",
    "zero_shot": "bcn_mm.evaluation.protocols.zero_shot:ZeroShot",
}
PROTOCOLS: Registry[type] = Registry("protocol", _BUILT_IN)
