"""How the joint learner uses a CPU: one thread for each fold, and the quicker of two BLAS libraries."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits
from torch import Tensor


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums that are split among threads round differently with their number."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)


def product(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b`. PyTorch's BLAS leaves the widest vectors of AMD's processors unused, which NumPy's does not."""
    return torch.from_numpy(a.numpy() @ b.numpy()) if a.is_cpu else a @ b
