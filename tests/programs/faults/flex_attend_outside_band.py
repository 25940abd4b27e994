"""Attention in which each token sees only tokens more than one step away."""
import torch
from torch.nn.attention.flex_attention import create_block_mask, flex_attention


def in_band(b, h, row, col):
    return (row - col).abs() <= 1


def far_only(b, h, row, col):
    return not in_band(b, h, row, col)  # blame: data-dependent


torch.manual_seed(0)
tokens = torch.randn(1, 2, 6, 4)
mask = create_block_mask(far_only, 1, 2, 6, 6, device="cpu")
print(flex_attention(tokens, tokens, tokens, block_mask=mask).sum())
