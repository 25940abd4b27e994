"""Subclasses are viewed, written to, trained as parameters, and see the ops that ATen has."""
import copy

import torch
import torch.nn.functional as F
from _pair import Pair
from torch.func import functionalize, grad, jacrev, jvp, vmap

aten = torch.ops.aten
torch.manual_seed(0)

x = Pair(torch.arange(6.0).view(2, 3), -torch.arange(6.0).view(2, 3))
column = x.t()[1]
print("view", column.shape, column.stride(), column.storage_offset())
column.mul_(10)
x[0, 0] = 7
print("written", x, x._version)
print("split", x.split(2, dim=1), x.unbind(0)[1], x.sum().item())


def edit(t):
    t = t * 2
    t[:, 1].sin_()
    return (t * t).sum()


leaf = x.clone().requires_grad_()
edit(leaf).backward()
print("through a write", leaf.grad, grad(edit)(x))
print("functionalized", functionalize(edit)(x))
print("jvp", jvp(lambda t: t.exp().sum(0), (x / 10,), (x,))[1])
print("jacobian", jacrev(lambda t: t[0].sin())(x))
print("layers", vmap(lambda row: F.layer_norm(F.gelu(row), (3,)).softmax(0))(x / 10))
heads = (x / 10).view(1, 1, 2, 3)
with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
    print("attention", F.scaled_dot_product_attention(heads, heads, heads))

layer = torch.nn.Linear(3, 2)
layer.weight = torch.nn.Parameter(Pair(torch.randn(2, 3), torch.randn(2, 3)))
layer.bias.requires_grad_(False)
print("parameter", type(layer.weight).__name__, isinstance(layer.weight, torch.nn.Parameter))
optimizer = torch.optim.SGD([layer.weight], lr=0.1)
for _ in range(2):
    optimizer.zero_grad()
    layer(torch.ones(4, 3)).square().mean().backward()
    optimizer.step()
print("trained", layer.weight.detach(), copy.deepcopy(layer.weight).detach())


class Scaled(torch.Tensor):
    """Integers and a scale, which know only the ops of a linear layer."""

    __slots__ = ["integers", "scale"]
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, integers, scale):
        made = torch.Tensor._make_wrapper_subclass(cls, integers.shape, dtype=torch.float32)
        made.integers, made.scale = integers, scale
        return made

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        if func is aten.t.default:
            return Scaled(args[0].integers.t(), args[0].scale)
        if func is aten.mm.default:
            return args[0] @ args[1].integers.float() * args[1].scale
        return NotImplemented


weight = Scaled(torch.tensor([[1, 2, 3], [0, -1, 4]]), 0.5)
rows = torch.ones(2, 3, requires_grad=True)
F.linear(rows, weight).square().sum().backward()
print("quantised", rows.grad.tolist())
for name, attempt in (("sin", weight.sin), ("tolist", x.tolist), ("numpy", x.numpy)):
    try:
        attempt()
    except (TypeError, RuntimeError) as error:
        print(name, type(error).__name__)
