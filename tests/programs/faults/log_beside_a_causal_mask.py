"""The -inf of the mask is innocent; the log of a zero weight is not."""

import torch
from torch import Tensor
from torch.func import vmap


def attend(scores: Tensor, weights: Tensor) -> Tensor:
    future = torch.ones(3, 3, dtype=torch.bool).triu(1)
    hidden = scores.masked_fill(future, float("-inf"))
    bias = -torch.log(weights)  # blame: non-finite [1]
    return torch.softmax(hidden + bias.tril(), dim=-1)


weights = torch.ones(2, 3, 3)
weights[0, 0, 2] = 0.0
weights[1, 2, 1] = 0.0
print(vmap(attend)(torch.zeros(2, 3, 3), weights))
