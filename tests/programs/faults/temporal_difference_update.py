"""Per-transition semi-gradient of a temporal-difference loss."""
import torch
from torch.func import grad, vmap


def loss(w, state, reward, following):
    target = (reward + 0.9 * (following @ w)).detach()
    return (state @ w - target) ** 2


torch.manual_seed(0)
states, followers = torch.randn(2, 4, 3).unbind(0)
rewards = torch.tensor([0.0, 1.0, 0.0, -1.0])
print(vmap(grad(loss), in_dims=(None, 0, 0, 0))(torch.ones(3), states, rewards, followers))
