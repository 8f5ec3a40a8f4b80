from types import SimpleNamespace

import pytest
import torch
from torch.utils.data import DataLoader

from bcn_mm.core import shared_memory  # noqa: F401
from bcn_mm.encoders.batches import map_videos


class Clips:
    collate = staticmethod(torch.stack)

    def __len__(self):
        return 5

    def __getitem__(self, row):
        return torch.arange(6.0).reshape(2, 3).T + row


def no_room(storage):
    raise RuntimeError("unable to allocate shared memory(shm) for file </torch_1>: No space left on device (28)")


@pytest.mark.parametrize("free", [64 * 2**20, 2**40], ids=["docker", "filled meanwhile"])
def test_batches_arrive_whole_without_shared_memory(monkeypatch, free):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=free))
    monkeypatch.setattr(torch.UntypedStorage, "_share_fd_cpu_", no_room)
    clips = Clips()
    # With a limit, so that a lost batch fails the test and does not hang it.
    views = DataLoader(clips, batch_size=None, num_workers=1, collate_fn=lambda clip: clip[1:].bfloat16(), timeout=60)
    assert [view.tolist() for view in views] == [[[1 + row, 4 + row], [2 + row, 5 + row]] for row in range(5)]
    rows = map_videos(clips, lambda batch: batch[:, 2], batch_size=2, workers=2)
    assert rows.values.tolist() == [[2 + row, 5 + row] for row in range(5)]


def test_shared_memory_is_used_where_there_is_room(monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=2**40))
    assert all(clip.is_shared() for clip in DataLoader(Clips(), batch_size=None, num_workers=1))
