"""Linearise a noisy state transition around one state."""
import torch
from torch.func import jacfwd


def transition(state):
    drift = torch.stack([state[1], -torch.sin(state[0])])
    kick = 0.01 * torch.randn(2)  # blame: randomness
    return state + 0.1 * drift + kick


torch.manual_seed(0)
linearise = jacfwd(transition)
state = torch.tensor([0.3, 0.0])
print(linearise(state))
