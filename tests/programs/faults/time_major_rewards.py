"""Discounted return of each episode, each with its own discount."""
import torch
from torch.func import vmap


def discounted(rewards, discount):
    steps = torch.arange(rewards.shape[0])
    return (rewards * discount ** steps).sum()


returns = vmap(discounted, in_dims=(0, 0))  # blame: bad-dims

steps, episodes = 5, 3
rewards = torch.linspace(0.0, 1.0, steps * episodes).reshape(steps, episodes)
discounts = torch.tensor([0.9, 0.95, 0.99])
print(returns(rewards, discounts))
