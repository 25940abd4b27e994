"""Recompute a cached projection only when it is stale."""
import torch

projection = torch.tensor([[1.0, 0.5], [0.0, 2.0]])


def refresh(cache, x):
    fresh = projection @ x
    cache.copy_(fresh)  # blame: branch-mutation
    return cache * 2.0


def reuse(cache, x):
    return cache * 2.0


age = torch.tensor(7)
print(torch.cond(age > 5, refresh, reuse, (torch.zeros(2), torch.tensor([1.0, -1.0]))))
