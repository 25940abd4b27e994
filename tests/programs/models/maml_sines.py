"""Meta-learn an initialisation for sine regression by differentiating through inner updates."""
import torch
import torch.nn.functional as F
from torch import nn
from torch.func import functional_call, grad, vmap

torch.manual_seed(2)
net = nn.Sequential(nn.Linear(1, 6), nn.Tanh(), nn.Linear(6, 1))
params = dict(net.named_parameters())
amplitude, phase = torch.rand(3, 1, 1) + 0.5, torch.rand(3, 1, 1) * 3
support, query = torch.rand(3, 4, 1) * 4 - 2, torch.rand(3, 4, 1) * 4 - 2
tasks = (support, amplitude * (support + phase).sin(), query, amplitude * (query + phase).sin())


def error(params, x, y):
    return F.mse_loss(functional_call(net, params, x), y)


def adapted_error(params, support_x, support_y, query_x, query_y, first_order=False):
    for _ in range(2):
        grads = grad(error)(params, support_x, support_y)
        params = {
            name: p - 0.1 * (grads[name].detach() if first_order else grads[name])
            for name, p in params.items()
        }
    return error(params, query_x, query_y)


def meta_loss(params, first_order=False):
    return vmap(adapted_error, in_dims=(None, 0, 0, 0, 0))(
        params, *tasks, first_order=first_order
    ).mean()


print("per task", vmap(adapted_error, in_dims=(None, 0, 0, 0, 0))(params, *tasks).tolist())
for first_order in [False, True]:
    grads = grad(meta_loss)(params, first_order)
    print(
        "first order",
        first_order,
        grads["0.weight"].flatten().tolist(),
        grads["2.weight"].flatten().tolist(),
    )

optimiser = torch.optim.SGD(net.parameters(), lr=0.1, momentum=0.5)
for step in range(3):
    optimiser.zero_grad()
    value = meta_loss(params)
    value.backward()
    optimiser.step()
    print("step", step, value.item(), net[2].bias.grad.item())
print("final weights", net[2].weight.tolist())
