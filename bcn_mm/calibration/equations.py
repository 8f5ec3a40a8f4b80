"""One batch of bi-calibration. B is the batch size, K the number of queries and M the number of prototypes."""

from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor

from bcn_mm.core.calibration_settings import CalibrationSettings, check_rule


class Branch(IntEnum):
    NONE = 0
    TEXT_TO_QUERY = 1
    QUERY_TO_TEXT = 2


@dataclass(frozen=True)
class Calibration:
    """The targets are refined where `branch` says so and primary elsewhere, before Eq. 9. None carries a gradient."""

    query_targets: Tensor  # (B, K)
    text_targets: Tensor  # (B, M)
    refined_text: Tensor  # (B, M): Eq. 8 for every sample
    branch: Tensor  # (B,)
    query_distance: Tensor  # (B,): what Algorithm 1 compares with the thresholds
    text_distance: Tensor  # (B,)
    query_rss: Tensor  # (B,): squared distance between a head and its correction (Figure 9a)
    text_rss: Tensor  # (B,)


@torch.no_grad()
def calibrate(
    query_logits: Tensor,
    text_logits: Tensor,
    query_labels: Tensor,
    text_targets: Tensor,
    prototype_query: Tensor,
    *,
    rule: str = CalibrationSettings.rule,
    query_threshold: float = CalibrationSettings.query_threshold,
    text_threshold: float = CalibrationSettings.text_threshold,
    text_to_query: bool = True,
    query_to_text: bool = True,
) -> Calibration:
    """Eq. 4, 5, 7, 8 and Algorithm 1, for (B, K) and (B, M) logits, (B,) labels, (B, M) targets and (M,) owners."""
    check_rule(rule)
    queries, texts = _at_least_float32(query_logits).softmax(dim=1), _at_least_float32(text_logits).softmax(dim=1)
    owners, primary_text = prototype_query.long(), text_targets.to(texts.dtype)
    primary_query = torch.zeros_like(queries).scatter_(1, query_labels.long()[:, None], 1.0)

    query_correction = torch.zeros_like(queries).index_add_(1, owners, texts)  # Eq. 4
    text_correction = (queries / _prototype_counts(owners, queries)).index_select(1, owners)  # Eq. 7
    query_confidence, text_confidence = primary_query * queries, primary_text * texts
    # The released layer adds each head's own probabilities; there the corrections only drive the selection.
    query_addend, text_addend = (query_correction, text_correction) if rule == "paper" else (queries, texts)
    refined_query = _sum_to_one(query_confidence + query_addend)  # Eq. 5
    refined_text = _sum_to_one(text_confidence + text_addend)  # Eq. 8

    query_distance = torch.linalg.vector_norm(query_confidence - query_correction, dim=1)
    text_distance = torch.linalg.vector_norm(text_confidence - text_correction, dim=1)
    fix_query = (query_distance > query_threshold) & (text_distance < text_threshold) & text_to_query
    fix_text = (text_distance > text_threshold) & (query_distance < query_threshold) & query_to_text
    return Calibration(
        query_targets=torch.where(fix_query[:, None], refined_query, primary_query),
        text_targets=torch.where(fix_text[:, None], refined_text, primary_text),
        refined_text=refined_text,
        branch=fix_query * Branch.TEXT_TO_QUERY.value + fix_text * Branch.QUERY_TO_TEXT.value,
        query_distance=query_distance,
        text_distance=text_distance,
        query_rss=(queries - query_correction).square_().sum(dim=1),
        text_rss=(texts - text_correction).square_().sum(dim=1),
    )


def soft_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Eq. 2, 3, 6 and 10, averaged over the batch. Targets are (B, C) distributions or (B,) classes."""
    return torch.nn.functional.cross_entropy(_at_least_float32(logits), targets.detach())


def _prototype_counts(owners: Tensor, queries: Tensor) -> Tensor:
    """(K,) values of m_k. Unlike bincount, this does not make the host wait for the device."""
    return queries.new_zeros(queries.shape[1]).index_add_(0, owners, queries.new_ones(len(owners))).clamp_(min=1)


def _at_least_float32(logits: Tensor) -> Tensor:
    return logits.to(torch.promote_types(logits.dtype, torch.float32))


def _sum_to_one(weights: Tensor) -> Tensor:
    return weights.div_(weights.sum(dim=1, keepdim=True))
