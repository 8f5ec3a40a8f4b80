"""Every workaround that OpenMMLab's releases need. Import this before `mmaction.models`."""

import sys
import warnings
from types import ModuleType

import mmaction.utils.dependency
import mmengine.device.utils

from bcn_mm.core.device import compute_device

# mmengine would take a Mac's MPS or another accelerator for itself, while the rest of a run is on the CPU.
mmengine.device.utils.DEVICE = compute_device()

# mmcv-lite has no compiled operators, and none is used here.
warnings.filterwarnings("ignore", message="Fail to import ``MultiScaleDeformableAttention``")
# Earlier releases of torch lack the option that replaces this one.
warnings.filterwarnings("ignore", message="`broadcast_buffers` is deprecated", category=FutureWarning)

# mmaction2 imports its multimodal models whenever transformers is installed, but they need timm and transformers 4.
mmaction.utils.dependency.WITH_MULTIMODAL = False

# The mmaction2 1.2.0 wheel omits this folder, yet `mmaction.models` imports it.
for name in ("mmaction.models.localizers.drn", "mmaction.models.localizers.drn.drn"):
    placeholder = ModuleType(name)
    vars(placeholder)["DRN"] = None
    sys.modules.setdefault(name, placeholder)
