"""Evaluate and train three networks at once from their stacked state."""
import copy

import torch
import torch.nn.functional as F
from torch import nn
from torch.func import functional_call, grad, stack_module_state, vmap


class Member(nn.Module):
    def __init__(self, temperature):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))
        self.register_buffer("temperature", torch.tensor(temperature))

    def forward(self, x):
        return self.body(x) / self.temperature


torch.manual_seed(1)
members = [Member(t) for t in (0.5, 1.0, 2.0)]
params, buffers = stack_module_state(members)
skeleton = copy.deepcopy(members[0]).to("meta")
print("params", {name: tuple(p.shape) for name, p in params.items()})
print(
    "buffers",
    buffers["temperature"].tolist(),
    "leaves",
    all(p.is_leaf and p.requires_grad for p in params.values()),
)


def predict(params, buffers, x):
    return functional_call(skeleton, (params, buffers), (x,))


def loss(params, buffers, x, y):
    return F.cross_entropy(predict(params, buffers, x), y)


x, y = torch.randn(4, 3), torch.tensor([0, 1, 1, 0])
logits = vmap(predict, in_dims=(0, 0, None))(params, buffers, x)
print("logits", logits.tolist())
print("same as a loop", torch.allclose(logits, torch.stack([m(x) for m in members]), atol=1e-5))
print("vote", logits.softmax(-1).mean(0).tolist())

folds = torch.stack([torch.randperm(4)[:3] for _ in members])
print("folds", folds.tolist())
print("bias grads", vmap(grad(loss))(params, buffers, x[folds], y[folds])["body.2.bias"].tolist())
optimiser = torch.optim.SGD(params.values(), lr=0.3)
for step in range(3):
    optimiser.zero_grad()
    losses = vmap(loss)(params, buffers, x[folds], y[folds])
    losses.sum().backward()
    optimiser.step()
    print("step", step, losses.tolist())
print("originals unchanged", torch.allclose(logits[1], members[1](x), atol=1e-5))
