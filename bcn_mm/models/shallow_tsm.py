"""mmaction2's TSM with fewer than four stages, which the stock class cannot build."""

from mmaction.models.backbones.resnet_tsm import ResNetTSM, TemporalShift
from mmaction.registry import MODELS


@MODELS.register_module()
class ShallowResNetTSM(ResNetTSM):
    """Shifts the input of every block's residual branch, as the stock `blockres` placement does."""

    def make_temporal_shift(self) -> None:
        for stage in self.res_layers:
            for block in getattr(self, stage):
                block.conv1.conv = TemporalShift(block.conv1.conv, self.num_segments, self.shift_div)
