"""A pullback that is called after other work."""
import torch
from torch.func import vjp


def both(x, y):
    return (x.sqrt(), x * y), y.sum()  # blame: non-finite


outputs, pullback, total = vjp(both, torch.tensor([0.0, 4.0]), torch.ones(2), has_aux=True)
seeds = torch.ones(2) * 2, torch.arange(2.0)
print(pullback(seeds))
