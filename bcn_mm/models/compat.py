"""Every workaround that OpenMMLab's releases need. Import this before `mmaction.models`."""

import sys
import warnings
from types import ModuleType

import mmaction.utils.dependency
import mmengine.device.utils

from bcn_mm.core.device import compute_device


def _skip_multimodal_models() -> None:
    # mmaction2 imports them whenever transformers is installed, but they need timm and transformers 4.
    mmaction.utils.dependency.WITH_MULTIMODAL = False


def _stand_in_for_drn() -> None:
    # The mmaction2 1.2.0 wheel omits this folder, yet `mmaction.models` imports it.
    for name in ("mmaction.models.localizers.drn", "mmaction.models.localizers.drn.drn"):
        placeholder = ModuleType(name)
        vars(placeholder)["DRN"] = None
        sys.modules.setdefault(name, placeholder)


def _silence_missing_operators() -> None:
    # mmcv-lite has no compiled operators, and none is used here.
    warnings.filterwarnings("ignore", message="Fail to import ``MultiScaleDeformableAttention``")


def _silence_renamed_option() -> None:
    # Earlier releases of torch lack the option that replaces this one.
    warnings.filterwarnings("ignore", message="`broadcast_buffers` is deprecated", category=FutureWarning)


def _share_our_device() -> None:
    # mmengine would take a Mac's MPS or another accelerator for itself, while the rest of a run is on the CPU.
    mmengine.device.utils.DEVICE = compute_device()


_share_our_device()
_silence_missing_operators()
_silence_renamed_option()
_skip_multimodal_models()
_stand_in_for_drn()
