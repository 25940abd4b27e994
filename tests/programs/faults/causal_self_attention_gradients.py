"""Per-sequence gradients of causal self-attention."""
import torch
from torch.func import grad, vmap


def loss(projection, tokens):
    keys = tokens @ projection
    future = torch.ones(4, 4, dtype=torch.bool).triu(1)
    scores = (keys @ tokens.T).masked_fill(future, float("-inf"))
    return (torch.softmax(scores, dim=-1) @ tokens).pow(2).mean()


torch.manual_seed(0)
print(vmap(grad(loss), in_dims=(None, 0))(torch.randn(2, 2), torch.randn(3, 4, 2)))
