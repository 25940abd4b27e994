"""Attention whose scores fall off with the logarithm of token distance."""
import torch
from torch.nn.attention.flex_attention import flex_attention


def fall_off(score, b, h, row, col):
    gap = (row - col).abs().float()
    penalty = torch.log(gap)  # blame: non-finite
    return score - 0.5 * penalty


torch.manual_seed(0)
q, k, v = torch.randn(3, 1, 2, 4, 4).unbind(0)
out = flex_attention(q, k, v, score_mod=fall_off)
print(out.sum(-1))
