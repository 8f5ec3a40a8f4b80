"""The order of the training clips."""

from collections.abc import Iterator, Sized

import numpy as np
from mmaction.registry import DATA_SAMPLERS
from mmengine.dataset import DefaultSampler
from mmengine.dist import get_dist_info
from torch.utils.data import Sampler

from bcn_mm.core.errors import InputError
from bcn_mm.core.seeding import keyed_rng


@DATA_SAMPLERS.register_module()
class KeyedSampler(Sampler[tuple[int, int, int]]):
    """Yields (seed, epoch, index) for any range of iterations without replaying the earlier ones.

    Each epoch is one permutation cut into whole batches, so no batch holds a clip twice.
    """

    def __init__(self, dataset: Sized, seed: int) -> None:
        self.clips, self.seed = len(dataset), seed
        self.rank, self.world_size = get_dist_info()
        self.iterations, self.batch_size = range(0), 1

    def iterations_per_epoch(self, batch_size: int) -> int:
        if batch_size * self.world_size > self.clips:
            raise InputError(
                f"a batch of {batch_size * self.world_size} is more than the corpus's {self.clips} readable clips"
            )
        return self.clips // (batch_size * self.world_size)

    def seek(self, iterations: range, batch_size: int) -> None:
        self.iterations, self.batch_size = iterations, batch_size

    def __len__(self) -> int:
        return self.clips // self.world_size

    def __iter__(self) -> Iterator[tuple[int, int, int]]:
        per_epoch = self.iterations_per_epoch(self.batch_size)
        for iteration in self.iterations:
            epoch, step = divmod(iteration, per_epoch)
            if step == 0 or iteration == self.iterations.start:
                order = keyed_rng(self.seed, "order", epoch).permutation(self.clips)
            first = (step * self.world_size + self.rank) * self.batch_size
            yield from ((self.seed, epoch, index) for index in order[first : first + self.batch_size].tolist())


@DATA_SAMPLERS.register_module()
class KeyedEpochSampler(DefaultSampler):
    """The same keys for mmaction2's own epoch-based loop. An epoch is whole steps of `step_clips` on each rank."""

    def __init__(self, dataset: Sized, seed: int, step_clips: int = 1) -> None:
        super().__init__(dataset, seed=seed)
        # A last batch of one clip breaks batch normalisation, and half a step's gradients are in no checkpoint.
        if self.num_samples >= step_clips:
            self.num_samples -= self.num_samples % step_clips
        self.total_size = self.num_samples * self.world_size

    def __iter__(self) -> Iterator[tuple[int, int, int]]:
        order = keyed_rng(self.seed, "order", self.epoch).permutation(len(self.dataset))
        # Every rank must take the same number of steps, so the first clips fill the last round.
        share = np.resize(order, self.total_size)[self.rank :: self.world_size]
        return ((self.seed, self.epoch, index) for index in share.tolist())
