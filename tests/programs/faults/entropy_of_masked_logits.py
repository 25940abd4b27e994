"""The mask is fine until it is multiplied by its zero probability."""

import torch
from torch import Tensor
from torch.func import vmap


def entropy(logits: Tensor, banned: Tensor) -> Tensor:
    log_p = logits.masked_fill(banned, float("-inf")).log_softmax(-1)
    return -(log_p.exp() * log_p).sum()  # blame: non-finite [1]


print(vmap(entropy)(torch.ones(2, 3), torch.tensor([[False] * 3, [False, True, False]])))
