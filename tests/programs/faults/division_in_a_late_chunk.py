"""The lane counts in the whole batch, and not in the chunk."""

import torch
from torch import Tensor
from torch.func import vmap


def share(row: Tensor) -> Tensor:
    return row / row.sum()  # blame: non-finite [5]


rows = torch.ones(3, 7)
rows[:, 5] = 0.0
print(vmap(share, in_dims=1, out_dims=1, chunk_size=2)(rows))
