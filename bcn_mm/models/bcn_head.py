"""The video-to-query and video-to-text projections, and their mutual calibration."""

from typing import Any

from mmaction.registry import MODELS
from mmaction.utils import SampleList
from torch import Tensor

from bcn_mm.calibration import Branch, CalibrationSettings, calibrate, smooth_text_targets
from bcn_mm.core.errors import InputError
from bcn_mm.core.settings import parse_settings
from bcn_mm.models.pretext_head import PretextHead

SOFT_TARGET_LOSS = {"type": "SoftTargetLoss"}
NO_CALIBRATION = CalibrationSettings(text_to_query=False, query_to_text=False)


@MODELS.register_module()
class BCNHead(PretextHead):
    """QS, TS, QS+TS and BCN. A loss of None removes that projection; `hard_text_targets` gives TS-.

    The hooks own the state: they set `stage`, put the `history` of Eq. 9 into the supervision, and
    take `rows_to_remember` after the step.
    """

    def __init__(
        self,
        *,
        loss_query: dict[str, Any] | None = SOFT_TARGET_LOSS,
        loss_text: dict[str, Any] | None = SOFT_TARGET_LOSS,
        hard_text_targets: bool = False,
        calibration: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if not (loss_query or loss_text) or (calibration is not None and not (loss_query and loss_text)):
            raise InputError("BCNHead needs loss_query or loss_text, and both for calibration")
        self.fc_query = self.projection(self.num_queries) if loss_query else None
        self.fc_text = self.projection(self.num_prototypes) if loss_text else None
        self.loss_query = MODELS.build(loss_query) if loss_query else None
        self.loss_text = MODELS.build(loss_text) if loss_text else None
        self.hard_text_targets = hard_text_targets
        self.calibration = NO_CALIBRATION
        if calibration is not None:
            self.calibration = parse_settings(CalibrationSettings, dict(calibration), "model.cls_head.calibration")
        self.rows_to_remember: list[Tensor] = []

    def forward(self, maps: Tensor) -> dict[str, Tensor]:
        """(B, C, T, H, W) -> `query` logits of (B, K) and `text` logits of (B, M), as far as the head has them."""
        features = self.pool(maps)
        layers = {"query": self.fc_query, "text": self.fc_text}
        return {name: layer(features) for name, layer in layers.items() if layer is not None}

    def loss(self, maps: Tensor, supervision: dict[str, Any]) -> dict[str, Tensor]:
        return self.loss_by_logits(self(maps), supervision)

    def loss_by_logits(self, logits: dict[str, Tensor], supervision: dict[str, Any]) -> dict[str, Tensor]:
        targets = {"query": supervision["query"].long()}
        if "text" in logits:
            targets["text"] = self._primary_text_targets(supervision)
        targets, outputs = self._calibrate(logits, targets, supervision)
        for name, scores in logits.items():
            outputs[f"loss_{name}"] = getattr(self, f"loss_{name}")(scores, targets[name])
            outputs[f"confidence_{name}"] = scores.detach().float().softmax(dim=1).amax(dim=1).mean()
        return outputs

    def predict(self, maps: Tensor, data_samples: SampleList, **options: Any) -> SampleList:
        """Each video's distribution over the queries, or over the prototypes if there is no query projection."""
        logits = next(iter(self(maps).values()))
        for sample, score in zip(
            data_samples, logits.softmax(dim=1).unflatten(0, (len(data_samples), -1)).mean(dim=1), strict=True
        ):
            sample.set_pred_score(score)
            sample.set_pred_label(score.argmax(keepdim=True))
        return data_samples

    def _primary_text_targets(self, supervision: dict[str, Any]) -> Tensor:
        ids, weights = supervision["target_ids"], supervision["target_weights"]
        dense = weights.new_zeros(len(weights), self.num_prototypes)
        if self.hard_text_targets:
            return dense.scatter_(1, supervision["cluster"].long()[:, None], 1.0)
        return dense.scatter_(1, ids.long(), weights)

    def _calibrate(
        self, logits: dict[str, Tensor], primary: dict[str, Tensor], supervision: dict[str, Any]
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """The targets to train on, and what the monitor logs. With both directions off they are the primary ones."""
        if len(logits) < 2:
            return primary, {}
        settings = self.calibration if self.stage == 2 else NO_CALIBRATION
        result = calibrate(
            logits["query"],
            logits["text"],
            primary["query"],
            primary["text"],
            supervision["prototype_query"],
            rule=settings.rule,
            query_threshold=settings.query_threshold,
            text_threshold=settings.text_threshold,
            text_to_query=settings.text_to_query,
            query_to_text=settings.query_to_text,
        )
        text_targets = result.text_targets
        if settings.query_to_text:
            text_targets, rows = smooth_text_targets(
                result, supervision["history"], rule=settings.rule, momentum=settings.momentum
            )
            self.rows_to_remember.append(rows)
        logged = {
            "t2q": (result.branch == Branch.TEXT_TO_QUERY).float().mean(),
            "q2t": (result.branch == Branch.QUERY_TO_TEXT).float().mean(),
            "rss_query": result.query_rss.mean(),
            "rss_text": result.text_rss.mean(),
        }
        return {"query": result.query_targets, "text": text_targets}, logged
