"""Size of the gradient that each training example contributes."""
import torch
from torch.func import vmap

weight = torch.tensor([0.5, -1.0, 0.25], requires_grad=True)


def influence(x, y):
    loss = (x @ weight - y) ** 2
    loss.backward()  # blame: autograd-inside-transform
    return weight.grad.norm()


xs = torch.linspace(-1.0, 1.0, 12).reshape(4, 3)
ys = torch.tensor([0.0, 1.0, 0.0, 1.0])
print(vmap(influence)(xs, ys))
