"""Train with SGD and Adam on a loss that penalises input gradients."""
import copy

import torch
from torch import nn
from torch.func import functional_call, grad, vmap

torch.manual_seed(12)
initial = nn.Sequential(nn.Linear(2, 4), nn.Sigmoid(), nn.Linear(4, 1))
x = torch.randn(6, 2)
y = (x[:, :1] * x[:, 1:]).tanh() + 1
criterion = nn.MSELoss()


def objective(predict):
    slopes = vmap(grad(lambda point: predict(point).squeeze()))(x)
    return criterion(predict(x), y) + 0.5 * (slopes - 1).square().mean()


recipes = {
    "sgd": lambda p: torch.optim.SGD(p, lr=0.1),
    "nesterov": lambda p: torch.optim.SGD(
        p, lr=0.05, momentum=0.9, nesterov=True, weight_decay=0.1
    ),
    "adam": lambda p: torch.optim.Adam(p, lr=0.05, betas=(0.8, 0.99)),
}
for name, make in recipes.items():
    net = copy.deepcopy(initial)
    optimiser = make(net.parameters())
    history = []
    for _ in range(4):
        optimiser.zero_grad()
        loss = objective(net)
        loss.backward()
        optimiser.step()
        history.append(loss.item())
    print(name, history)
    print("  weights", net[0].weight.tolist(), net[2].bias.item())

net = copy.deepcopy(initial)
optimiser = recipes["adam"](net.parameters())
for _ in range(4):
    params = {name: p.detach() for name, p in net.named_parameters()}
    grads = grad(lambda p: objective(lambda t: functional_call(net, p, (t,))))(params)
    for name, p in net.named_parameters():
        p.grad = grads[name]
    optimiser.step()
print("adam on functional grads", net[0].weight.tolist(), net[2].bias.item())
print("state", list(net.state_dict()))
