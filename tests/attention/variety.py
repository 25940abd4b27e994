"""Fused calls of many kinds, whose outputs test_recorded.c checks the recomputed maps against."""
import torch
import torch.nn.functional as F
from torch.func import grad, jacrev, vmap
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

torch.manual_seed(0)
q, k, v = torch.randn(2, 4, 21, 3), torch.randn(1, 2, 35, 3), torch.randn(1, 2, 35, 2)
bias, documents, keep = torch.randn(4, 56), torch.arange(35) // 9, torch.rand(21, 35) > 0.3
by_document = create_block_mask(
    lambda b, h, i, j: (documents[i] == documents[j]) & (j < i + b) & keep[i, j],
    2, None, 21, 35, device="cpu", BLOCK_SIZE=4)

for score_mod in [
    None,
    lambda s, b, h, i, j: 3 * torch.tanh(s / 3) + bias[h, i - j + 34],
    lambda s, b, h, i, j: torch.where((i + j) % 3 == 0, -float("inf"), s.clamp(-1, 1) ** 2),
    lambda s, b, h, i, j: torch.maximum(s, 0.1 * (i // 2 - j).abs()) * 2.0 ** -h + s.sigmoid(),
    lambda s, b, h, i, j: F.relu(s).sqrt() + F.gelu(s).detach() + (i > j).float(),
]:
    flex_attention(q, k, v, score_mod, by_document, enable_gqa=True)
    flex_attention(q.double(), k.double(), v.double(), score_mod, enable_gqa=True)


def attend(queries, slope):
    return flex_attention(queries, k, v, lambda s, b, h, i, j: s + slope * j, enable_gqa=True)


# The middle level batches no input, and the outer one runs in chunks.
vmap(lambda slope: vmap(lambda unused: vmap(attend, (0, None))(torch.stack([q, -q]), slope))(
    torch.ones(5)), chunk_size=3)(torch.linspace(0, 1, 4))
grad(lambda slopes: vmap(attend, (None, 0))(q, slopes).sum())(torch.tensor([0.1, 0.2, 0.3]))
jacrev(lambda slope: attend(q, slope)[0, 0, 0])(torch.tensor(0.5))

x = torch.randn(2, 3, 1, 2, 21, 3)
F.scaled_dot_product_attention(q, q, q, is_causal=True)
vmap(lambda y: F.scaled_dot_product_attention(y, y, y, attn_mask=keep[:, :21]))(x)
