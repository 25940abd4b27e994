"""A module remembers its last input."""
import torch
from torch import nn
from torch.func import vmap


class Net(nn.Module):
    def forward(self, x):
        y = x * 2
        self.last_input = x  # blame: escaped-tensor
        return y


net = Net()
vmap(net)(torch.randn(4, 3))
print(net.last_input + 1)
