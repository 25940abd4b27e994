"""Forward and backward flex_attention over 16,384 positions, whose scores alone would be 1 GB."""
import time

import torch
from torch.func import grad
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

LENGTH = 16384


def loss(q, k, v, slope):
    mask = create_block_mask(lambda b, h, i, j: j <= i, None, None, LENGTH, LENGTH)
    out = flex_attention(q, k, v, lambda score, b, h, i, j: score + slope * (j - i), mask)
    return out.square().sum()


torch.manual_seed(0)
operands = [torch.randn(1, 1, LENGTH, 64) for _ in range(3)]
start = time.perf_counter()
gradients = grad(loss, argnums=(0, 1, 2, 3))(*operands, torch.tensor(1e-3))
print(f"seconds {time.perf_counter() - start:.6f}")
print(f"checksum {sum(each.square().sum().item() for each in gradients):.9g}")
