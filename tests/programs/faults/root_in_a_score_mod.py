"""A root of a negative distance."""

import torch
from torch import Tensor
from torch.nn.attention.flex_attention import flex_attention


def decay(score: Tensor, b: Tensor, h: Tensor, row: Tensor, col: Tensor) -> Tensor:
    reach = torch.sqrt((row - col).float())  # blame: non-finite
    return score - reach


q = torch.ones(1, 1, 4, 4)
print(flex_attention(q, q, q, score_mod=decay).sum())
