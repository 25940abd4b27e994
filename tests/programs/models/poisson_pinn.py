"""Train a physics-informed network whose loss contains its own Laplacian."""
import math

import torch
from torch import nn
from torch.func import functional_call, grad, hessian, jvp, vmap

torch.manual_seed(4)
net = nn.Sequential(
    nn.Linear(2, 5), nn.Tanh(), nn.Linear(5, 4), nn.SiLU(), nn.Linear(4, 1)
).double()
params = {name: p.detach() * 2 for name, p in net.named_parameters()}
interior = torch.rand(5, 2).double()
boundary = torch.tensor([[0.0, 0.3], [1.0, 0.6], [0.4, 0.0], [0.8, 1.0]], dtype=torch.float64)


def u(params, point):
    return functional_call(net, params, (point,)).squeeze(-1)


def laplacian(params, point):
    return hessian(u, argnums=1)(params, point).trace()


def laplacian_forward(params, point):
    def second(direction):
        return jvp(
            lambda p: jvp(lambda q: u(params, q), (p,), (direction,))[1], (point,), (direction,)
        )[1]

    return vmap(second)(torch.eye(2, dtype=point.dtype)).sum()


def loss(params):
    source = torch.sin(math.pi * interior).prod(dim=1)
    residual = vmap(laplacian, in_dims=(None, 0))(params, interior) + source
    return residual.square().mean() + vmap(u, in_dims=(None, 0))(params, boundary).square().mean()


print("flux", vmap(grad(u, argnums=1), in_dims=(None, 0))(params, interior).tolist())
print("laplacian", vmap(laplacian, in_dims=(None, 0))(params, interior).tolist())
print("forward only", vmap(laplacian_forward, in_dims=(None, 0))(params, interior).tolist())
print("first layer grad", grad(loss)(params)["0.weight"].tolist())
for step in range(3):
    grads = grad(loss)(params)
    params = {name: p - 0.05 * grads[name] for name, p in params.items()}
    print("step", step, loss(params).item())
