"""Final prices of each order: large orders pay a surcharge, small ones get a discount."""
import torch
from torch.func import vmap


def large(prices):
    prices.add_(1.0)  # blame: branch-mutation
    return prices * 1.2


def small(prices):
    return prices * 0.5


def bill(prices):
    return torch.cond(prices.sum() > 20.0, large, small, (prices,))


print(vmap(bill)(torch.tensor([[2.0, 4.0], [15.0, 30.0], [6.0, 8.0]])))
