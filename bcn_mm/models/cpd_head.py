"""CPD (Li and Wang, "Learning Spatiotemporal Features via Video and Text Pair Discrimination")."""

import math
from typing import Any

import torch
from mmaction.registry import MODELS
from mmengine.dist import all_gather
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from bcn_mm.core.pretrained import load_network, load_tokenizer
from bcn_mm.models.pretext_head import PretextHead
from bcn_mm.text.encoder import MAX_TOKENS, token_mean


class MemoryBank(nn.Module):
    """A unit vector for every clip of one modality, and binary NCE against them."""

    vectors: Tensor
    log_mean: Tensor

    def __init__(self, clips: int, channels: int, *, momentum: float, temperature: float) -> None:
        super().__init__()
        self.momentum, self.temperature = momentum, temperature
        # Half precision: ten million clips take 5 GB a bank.
        self.register_buffer("vectors", normalize(torch.randn(clips, channels)).half())
        self.register_buffer("log_mean", torch.tensor(torch.nan))

    def loss(self, embeddings: Tensor, candidates: Tensor) -> Tensor:
        """(B, C) embeddings of the other modality; (B, 1 + negatives) clip numbers, each row's own first."""
        scores = torch.bmm(self.vectors[candidates].float(), embeddings[:, :, None])[..., 0] / self.temperature
        with torch.no_grad():
            # The normaliser is fixed on the first batch of all ranks. Z is the corpus's size times this mean.
            estimate = torch.stack(all_gather(scores.exp().mean())).mean().log()
            self.log_mean.copy_(torch.where(self.log_mean.isnan(), estimate, self.log_mean))
        # log of P / (negatives / corpus size), where P = exp(score) / Z.
        logits = scores - self.log_mean - math.log(candidates.shape[1] - 1)
        return (softplus(-logits[:, 0]) + softplus(logits[:, 1:]).sum(dim=1)).mean()

    @torch.no_grad()
    def update(self, clips: Tensor, embeddings: Tensor) -> None:
        """With every rank's batch, so that all ranks hold the same bank."""
        clips, embeddings = torch.cat(all_gather(clips)), torch.cat(all_gather(embeddings.detach()))
        self.vectors[clips] = normalize(embeddings.lerp(self.vectors[clips].float(), self.momentum)).half()


@MODELS.register_module()
class CPDHead(PretextHead):
    """Each side must pick its own clip from the other side's bank. The text model trains only in stage 2.

    `text_layers` keeps only the model's first layers and freezes its word vectors, for small machines. Without a
    `text_model`, the prototypes' stored title features stand for it. `title_lr` gives the titles' MLP its own rate.
    """

    def __init__(
        self,
        *,
        text_model: str | None = "distilbert/distilbert-base-uncased",
        text_layers: int | None = None,
        text_lr: float = 3e-5,
        embed_channels: int = 256,
        hidden_channels: int = 512,
        negatives: int = 16_392,
        temperature: float = 0.07,
        momentum: float = 0.5,
        title_lr: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.negatives, self.text_lr, self.title_lr = negatives, text_lr, title_lr
        self.reads_text, text_channels = text_model is not None, self.title_channels
        if text_model is not None:
            self.tokenizer = load_tokenizer(text_model)
            depth = {"num_hidden_layers": text_layers} if text_layers else {}
            self.text_model = load_network(text_model, vision_only=False, **depth)
            self.text_model.get_input_embeddings().requires_grad_(not text_layers)
            text_channels = self.text_model.config.hidden_size
        self.fc_video = nn.Linear(self.in_channels, embed_channels)
        self.fc_title = nn.Sequential(
            nn.Linear(text_channels, hidden_channels),
            nn.BatchNorm1d(hidden_channels),
            nn.ReLU(),
            nn.Linear(hidden_channels, embed_channels),
        )
        self.video_bank, self.title_bank = (
            MemoryBank(self.num_clips, embed_channels, momentum=momentum, temperature=temperature) for _ in range(2)
        )

    def init_weights(self) -> None:
        """mmengine would call the text model's method of this name, which is for new models."""

    def constant_learning_rates(self) -> dict[nn.Module, float]:
        rates: dict[nn.Module, float] = {self.text_model: self.text_lr} if self.reads_text else {}
        return (rates | {self.fc_title: self.title_lr}) if self.title_lr else rates

    def forward(self, maps: Tensor) -> Tensor:
        return normalize(self.fc_video(self.pool(maps)).float())

    def embed_titles(self, titles: list[str]) -> Tensor:
        batch = self.tokenizer(list(titles), padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        self.text_model.train(self.stage == 2)
        with torch.set_grad_enabled(self.stage == 2):
            features = token_mean(self.text_model, batch.to(self.text_model.device))
        return self._project_titles(features)

    def _project_titles(self, features: Tensor) -> Tensor:
        return normalize(self.fc_title(features).float())

    def loss(self, maps: Tensor, supervision: dict[str, Any]) -> dict[str, Tensor]:
        videos, clips = self(maps), supervision["clip"]
        if self.reads_text:
            titles = self.embed_titles(supervision["title_text"])
        else:
            titles = self._project_titles(supervision["title_feature"])
        negatives = torch.randint(self.num_clips, (len(clips), self.negatives), device=clips.device)
        candidates = torch.cat([clips[:, None], negatives], dim=1)
        with torch.autocast(maps.device.type, enabled=False):
            losses = {
                "loss_video": self.title_bank.loss(videos, candidates),
                "loss_text": self.video_bank.loss(titles, candidates),
            }
            self.video_bank.update(clips, videos)
            self.title_bank.update(clips, titles)
        return losses
