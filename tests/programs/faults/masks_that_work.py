"""Infinities and NaNs that are all disposed of, or shown on purpose."""

import torch
from torch import Tensor
from torch.func import grad, vmap

torch.manual_seed(0)
future = torch.ones(3, 3, dtype=torch.bool).triu(1)
additive = torch.full((3, 3), float("-inf")).triu(1)
scores = torch.randn(2, 3, 3)


def attend(s: Tensor) -> Tensor:
    return (s.masked_fill(future, float("-inf")).softmax(-1) * (s + additive).softmax(-1)).sum()


print(additive, vmap(grad(attend))(scores))
print(vmap(lambda s: (s + additive).log_softmax(-1) / 2)(scores))
print(vmap(lambda s: torch.where(future.t(), s, -torch.inf).logsumexp(-1))(scores))
print(vmap(lambda s: torch.where(s > 0, s.log(), 0.0))(scores))
print(vmap(lambda s: s.masked_fill(future, torch.inf).amin(-1))(scores))
print(vmap(lambda s: torch.nan_to_num(s.sqrt()))(scores))
print(torch.tensor([1.0, float("nan")]), torch.log(torch.tensor([0.0, 1.0]))[1].item())
