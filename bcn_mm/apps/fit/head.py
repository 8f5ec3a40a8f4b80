"""What a classifier adds to its model: features -> the logits of its classes."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.keys import Json
from bcn_mm.denoising.learner import Layer
from bcn_mm.denoising.witnesses import Matrix, directions

if TYPE_CHECKING:
    from torch import nn

WEIGHT, BIAS, CENTRE, BACKBONE = "cls_head.weight", "cls_head.bias", "cls_head.centre", "backbone."


@dataclass(frozen=True)
class Head:
    """A linear layer, on what an `adapter` makes of the features, and on their directions if there is a `CENTRE`.

    `adapter` is a backbone's config. Its weights are the tensors whose names start with `BACKBONE`.
    """

    tensors: dict[str, NDArray[np.float32]] = field(repr=False)
    adapter: dict[str, Json] | None = None
    source: Path = Path()

    @property
    def width(self) -> int:
        """Of the features that it takes."""
        return int(str(self.adapter["in_channels"])) if self.adapter else self.tensors[WEIGHT].shape[1]

    def with_layer(self, layer: Layer, centre: Matrix) -> Self:
        return replace(self, tensors=self.tensors | {WEIGHT: layer[:-1].T, BIAS: layer[-1], CENTRE: centre})

    def scaled(self, factor: float) -> Self:
        scaled = {name: self.tensors[name] * np.float32(factor) for name in (WEIGHT, BIAS)}
        return replace(self, tensors=self.tensors | scaled)

    def logits(self, features: Matrix) -> Matrix:
        inputs = self.adapted(features)
        if CENTRE in self.tensors:
            inputs = directions(inputs, self.tensors[CENTRE])
        return inputs @ self.tensors[WEIGHT].T + self.tensors[BIAS]

    def adapted(self, features: Matrix) -> Matrix:
        if not self.adapter:
            return features
        import torch

        with torch.inference_mode():
            return self._network(torch.tensor(features)).flatten(1).numpy()

    @cached_property
    def _network(self) -> "nn.Module":
        # Imported here, since the default method has no adapter, and these take seconds.
        import torch
        from mmaction.registry import MODELS

        from bcn_mm.models.unpickling import check_layer_types
        from bcn_mm.models.whole_weights import load_exactly

        assert self.adapter
        check_layer_types(self.adapter, self.source)
        network = MODELS.build({**self.adapter, "_scope_": "mmaction"})
        own = {name: torch.tensor(values) for name, values in self.tensors.items() if name.startswith(BACKBONE)}
        load_exactly(network, {name.removeprefix(BACKBONE): one for name, one in own.items()}, str(self.source))
        return network.eval()
