"""Fake tensors have the layouts of real ones, and models run on them at any size."""
import torch
import torch.nn.functional as F
from _pair import Pair
from torch import nn
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode, is_fake
from torch.func import functional_call, functionalize, grad, hessian, vmap


def show(label, t):
    print(label, tuple(t.shape), t.stride(), t.dtype, type(t).__name__, t.requires_grad)


with FakeTensorMode() as mode:
    x = torch.empty(4, 5, 6).permute(2, 0, 1)
    show("pointwise", x.sin() + 1)
    show("like", torch.zeros_like(x))
    show("sorted", torch.empty(3, 7).sort().indices)
    show("indexed", torch.empty(9, 4)[torch.tensor([1, 2])])
    show("factored", torch.linalg.svdvals(torch.empty(70_000, 90_000)))
    heads = torch.empty(2, 8, 100_000, 64)
    show("attended", F.scaled_dot_product_attention(heads, heads, heads, is_causal=True))
    print("constant", (torch.tensor(2.0) * 3).item(), repr(torch.ones(2, 3)))

    model = nn.Sequential(nn.Conv2d(3, 4096, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(),
                          nn.Linear(4096 * 111 * 111, 50_000), nn.LayerNorm(50_000))
    images = torch.randn(8, 3, 224, 224)
    print("parameters", sum(p.numel() for p in model.parameters()),
          all(isinstance(p, FakeTensor) and isinstance(p, nn.Parameter)
              for p in model.parameters()))

    def loss(parameters, image):
        return functional_call(model, parameters, image[None]).square().mean()

    gradients = vmap(grad(loss), (None, 0))(dict(model.named_parameters()), images)
    print("per sample", [tuple(g.shape) for g in gradients.values()])
    print("hessian", tuple(hessian(lambda t: t.tanh().sum())(torch.empty(300_000)).shape))
    show("functionalized", functionalize(lambda t: t.clone().add_(1))(torch.empty(3, 2)))
    optimizer = torch.optim.Adam(model.parameters())
    model(images).sum().backward()
    optimizer.step()
    huge = torch.empty(400_000, 400_000, requires_grad=True)

huge[0].sum().backward()
show("outside the mode", huge.grad)
try:
    x + torch.ones(5)
except AssertionError:
    print("mixing refused")

real = torch.ones(3, 4)
whole, row = mode.from_tensor(real), mode.from_tensor(real[1])
row.add_(1)
print("aliases", whole._version, row.storage_offset(), real.sum().item())
twice = mode.from_tensor(Pair(real, real))
print("inner", twice.a is whole, twice.b is whole, is_fake(twice), type((twice * 2).a).__name__)
later = mode.from_tensor(torch.ones(2, requires_grad=True) * 2)
print("no leaf", later.requires_grad, later.is_leaf)
