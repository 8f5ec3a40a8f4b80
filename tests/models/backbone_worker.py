"""One of two processes: takes two steps with each model in a folder, and saves the weights that this rank ends with."""

import sys
from pathlib import Path

import torch
from mmengine.dist import get_rank

from bcn_mm.engine.distributed import AnyDeviceDataParallel, join
from bcn_mm.models import HubBackbone

folder, ended = Path(sys.argv[1]), {}
join("pytorch")
torch.manual_seed(get_rank())
for model in sorted(path for path in folder.iterdir() if path.is_dir()):
    wrapped = AnyDeviceDataParallel(HubBackbone(str(model)).train(), device_ids=[0])
    optimizer = torch.optim.SGD(wrapped.parameters(), lr=0.1)
    for _ in range(2):
        optimizer.zero_grad()
        wrapped(torch.randn(2, 3, 4, 48, 48))[:, 0].sum().backward()
        optimizer.step()
    ended[model.name] = dict(wrapped.module.named_parameters())
torch.save(ended, folder / f"rank{get_rank()}.pt")
