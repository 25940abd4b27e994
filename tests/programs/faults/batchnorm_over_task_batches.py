"""Loss of one network on the support set of each of three tasks."""
import torch
from torch import nn
from torch.func import vmap

torch.manual_seed(0)
net = nn.Sequential(
    nn.Linear(2, 4),
    nn.BatchNorm1d(4),  # blame: inplace-unbatched
    nn.Tanh(),
    nn.Linear(4, 1),
)


def task_loss(inputs, targets):
    predicted = net(inputs).squeeze(-1)
    return ((predicted - targets) ** 2).mean()


print(vmap(task_loss)(torch.randn(3, 5, 2), torch.randn(3, 5)))
