"""Tensors leaked from grad act as plain values later, while those leaked from vmap are unusable."""
import torch
from torch._C import _functorch as ft
from torch.func import debug_unwrap, grad, jvp, vmap

leaked = {}
x = torch.tensor([0.5, 1.0, 2.0])


def leaky(t):
    leaked["input"], leaked["square"] = t, t * t
    return leaked["square"].sum()


grad(leaky)(x)
square = leaked["square"]
print(
    "dead wrapper",
    ft.is_gradtrackingtensor(square),
    ft.is_functorch_wrapped_tensor(square),
    ft.dlevel(square),
)
print("original behind it", debug_unwrap(leaked["input"]) is x)
result = square + 1
print("arithmetic", result.tolist(), ft.is_functorch_wrapped_tensor(result), result.requires_grad)
print("constant in a new grad", grad(lambda t: (t * square).sum())(x).tolist())
print("input to a new grad", grad(lambda t: (t**2).sum())(square).tolist())
print("input to vmap", vmap(torch.sqrt)(square).tolist())

jvp(leaky, (x,), (torch.ones(3),))
print(
    "old tangent is gone", jvp(lambda t: t * leaked["square"], (x,), (torch.ones(3),))[1].tolist()
)


def outer(t):
    grad(leaky)(t)
    revived = leaked["square"] * t
    print(
        "inner level dead", ft.dlevel(leaked["square"]), "result level", ft.maybe_get_level(revived)
    )
    return revived.sum()


print("outer grad still flows", grad(outer)(x).tolist())
print("outer vmap still maps", vmap(outer)(torch.stack([x, 2 * x])).tolist())

vmap(leaky)(x)
print("leaked from vmap", ft.is_batchedtensor(leaked["square"]), tuple(leaked["square"].shape))
print("values behind it", debug_unwrap(leaked["square"]).tolist())
try:
    leaked["square"] + 1
except Exception as e:
    print("using it", type(e).__name__)
