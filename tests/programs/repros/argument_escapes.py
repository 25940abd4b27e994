"""An argument that is kept, in float64."""
import torch
from torch.func import functionalize, vmap

history = []


def step(state):
    history.append(state)  # blame: escaped-tensor
    return functionalize(lambda x: x.clone().add_(1))(state)


vmap(step)(torch.arange(4, dtype=torch.float64).reshape(2, 2))
print(history[0] + 1)
