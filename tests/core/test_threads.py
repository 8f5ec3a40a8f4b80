import torch
from threadpoolctl import threadpool_info, threadpool_limits

from bcn_mm.core.device import limit_threads


def test_a_limit_on_threads_holds_for_numpy_too():
    before = torch.get_num_threads()
    with threadpool_limits(2):
        limit_threads(1)
        counts = {pool["num_threads"] for pool in threadpool_info()}
    torch.set_num_threads(before)
    assert counts == {1}
