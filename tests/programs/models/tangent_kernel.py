"""Compute a network's empirical tangent kernel two ways and use it for regression."""
import torch
from torch import nn
from torch.func import functional_call, jacrev, jvp, vjp, vmap

torch.manual_seed(3)
net = nn.Sequential(
    nn.Linear(3, 5), nn.GELU(), nn.Linear(5, 4, bias=False), nn.Tanh(), nn.Linear(4, 2)
)
params = {name: p.detach() for name, p in net.named_parameters()}
train, test = torch.randn(3, 3), torch.randn(2, 3)


def output(params, x):
    return functional_call(net, params, (x,))


def features(xs):
    blocks = vmap(jacrev(output), in_dims=(None, 0))(params, xs)
    return torch.cat([block.flatten(2) for block in blocks.values()], dim=2)


def entry(left, right):
    _, pull = vjp(lambda p: output(p, right), params)
    return vmap(lambda e: jvp(lambda p: output(p, left), (params,), pull(e))[1], out_dims=1)(
        torch.eye(2)
    )


explicit = torch.einsum("aip,bjp->abij", features(test), features(train))
implicit = vmap(vmap(entry, in_dims=(None, 0)), in_dims=(0, None))(test, train)
print("features", tuple(features(train).shape))
print("explicit", explicit.tolist())
print("implicit", implicit.tolist())

gram = torch.einsum("aip,bip->ab", features(train), features(train))
print("gram", gram.tolist())
print("spectrum", torch.linalg.eigvalsh(gram).tolist())
weights = torch.linalg.solve(gram + 0.5 * torch.eye(3), torch.tensor([1.0, -1.0, 0.5]))
print("prediction", (explicit.diagonal(dim1=2, dim2=3).sum(-1) @ weights).tolist())
