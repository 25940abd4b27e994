"""Check a coupling flow's log-determinant against its Jacobian and train on the likelihood."""
import math

import torch
from torch import nn
from torch.func import functional_call, grad, jacfwd, jacrev, vmap


class Coupling(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(1, 4), nn.Softplus(), nn.Linear(4, 4))

    def forward(self, x):
        fixed, moving = x.split([1, 2], dim=-1)
        log_scale, shift = self.net(fixed).chunk(2, dim=-1)
        return torch.cat([moving * log_scale.exp() + shift, fixed], dim=-1), log_scale.sum(-1)


class Flow(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(Coupling() for _ in range(2))

    def forward(self, x):
        total = 0
        for layer in self.layers:
            x, log_det = layer(x)
            total = total + log_det
        return x, total


torch.manual_seed(9)
flow, data = Flow(), torch.randn(4, 3)
params = {name: p.detach() for name, p in flow.named_parameters()}
jacobians, claimed = vmap(jacrev(flow, has_aux=True))(data)
print("first jacobian", jacobians[0].tolist())
print("claimed", claimed.tolist())
print("measured", [t.tolist() for t in torch.linalg.slogdet(jacobians)])


def log_density(params, x, measured):
    z, log_det = functional_call(flow, params, (x,))
    if measured:
        log_det = (
            torch.linalg.det(jacfwd(lambda t: functional_call(flow, params, (t,))[0])(x))
            .abs()
            .log()
        )
    return log_det - 0.5 * z.square().sum() - 1.5 * math.log(2 * math.pi)


for measured in [False, True]:
    grads = grad(lambda p: -vmap(log_density, in_dims=(None, 0, None))(p, data, measured).mean())(
        params
    )
    print(
        "grads",
        measured,
        grads["layers.0.net.2.bias"].tolist(),
        grads["layers.1.net.0.weight"].flatten().tolist(),
    )
print(
    "score",
    vmap(grad(log_density, argnums=1), in_dims=(None, 0, None))(params, data, False).tolist(),
)
params = {name: p - 0.05 * grads[name] for name, p in params.items()}
print(
    "density after a step", vmap(log_density, in_dims=(None, 0, None))(params, data, False).tolist()
)
