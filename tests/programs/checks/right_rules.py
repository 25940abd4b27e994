"""No rule here is wrong where the program uses it."""
import logging
import random
import warnings

import numpy as np
import torch
from torch.autograd import Function
from torch.func import grad, hessian, jacrev, jvp, vmap

torch.manual_seed(0)
random.seed(0)
x = torch.tensor([0.5, -1.25, 2.0])
edges = torch.tensor([0.0, 1.0, -1.0, 1e-9, 1.0, 1.0])
table = torch.arange(9.0).reshape(3, 3).sin()


class Saving(Function):
    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)
        ctx.save_for_forward(*inputs)


def total(function):
    return lambda *args: function.apply(*args).sum()


def like(operation, name):
    """A function whose rules are autograd's own."""
    def backward(ctx, g):
        return torch.func.vjp(operation, *ctx.saved_tensors)[1](g)

    return type(name, (Saving,), {"forward": staticmethod(lambda x: operation(x)),
                                  "backward": staticmethod(backward)})


for name, (operation, point) in {
    "Relu": (torch.relu, edges),
    "Clamp": (lambda x: x.clamp(-1, 1), edges),
    "Sort": (lambda x: x.sort().values, edges),
    "Median": (lambda x: x.median(), torch.tensor([1.0, 1.0, 1.0, 1.0, 1.0, 3.0, -2.0])),
    "Floor": (lambda x: x.floor() * x, edges),
    "Pole": (torch.reciprocal, torch.tensor([1e-9, 1.0, 2.0])),
    "Logarithm": (torch.log, torch.tensor([1e-7, 1.0, 1e6])),
    "Fast": (lambda x: (300 * x).sin(), x),
    "Far": (torch.sin, x * 1e4),
    "Saturated": (torch.sigmoid, x * 40),
    "Masked": (lambda x: x.softmax(0), torch.tensor([1.0, -torch.inf, 0.5])),
    "Cholesky": (torch.linalg.cholesky, table @ table.T + torch.eye(3)),
    "OnlyFloat32": (lambda x: torch.tanh(table @ x), x),
    "Float32Inside": (lambda x: x + x.float().exp().to(x.dtype), x),
    "Float32Out": (lambda x: 1 - x.float().cos(), x / 100),
    "Wide": (lambda x: x.relu().cumsum(0), torch.randn(3000).relu()),
}.items():
    print(name, grad(total(like(operation, name)))(point).sum())


class Lookup(Function):
    """Has integers and text among its arguments and results, and a result that is ignored."""

    generate_vmap_rule = True

    @staticmethod
    def forward(values, index, label="none", scale=2.0):
        return values[index] * scale, values.argmax(), values.exp(), values.cos()

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs[:2])
        ctx.scale = inputs[3]
        ctx.mark_non_differentiable(output[1], output[2])

    @staticmethod
    def backward(ctx, g, *ignored):
        values, index = ctx.saved_tensors
        return torch.zeros_like(values).index_add(0, index, g * ctx.scale), None, None, None


print(grad(lambda v: Lookup.apply(v, torch.tensor([2, 0, 2]), "twice")[0].sum())(x))


class NeedsOnlyOne(Saving):
    forward = staticmethod(lambda x, weight: x * weight)
    backward = staticmethod(lambda ctx, g: (g * ctx.saved_tensors[1], None))
    jvp = staticmethod(lambda ctx, dx, dweight: dx * ctx.saved_tensors[1])
    vmap = staticmethod(lambda info, in_dims, x, weight: (x, 0))  # never used


print(grad(total(NeedsOnlyOne))(x, x + 1), grad(total(NeedsOnlyOne))(x[0], x))
print(jvp(lambda t: NeedsOnlyOne.apply(t, x), (x,), (x,))[1])


class FirstOrderOnly(Saving):
    forward = staticmethod(lambda x: x.sin())
    backward = staticmethod(lambda ctx, g: g * ctx.saved_tensors[0].detach().cos())


weights = x.clone().requires_grad_()
print(grad(lambda w: FirstOrderOnly.apply(w).square().sum())(weights))
FirstOrderOnly.apply(weights).sum().backward()


class Softmax(Function):
    @staticmethod
    def forward(x):
        return torch.from_numpy(np.exp(x.numpy()) / np.exp(x.numpy()).sum(-1, keepdims=True))

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(output)
        ctx.save_for_forward(output)

    @staticmethod
    def backward(ctx, g):
        (y,) = ctx.saved_tensors
        return y * (g - (g * y).sum(-1, keepdim=True))

    jvp = backward

    @classmethod
    def vmap(cls, info, in_dims, x):
        return cls.apply(x.movedim(in_dims[0], 0)), 0


print(vmap(hessian(lambda x: Softmax.apply(x)[0]), in_dims=1)(table).abs().sum())
print(jacrev(jacrev(Softmax.apply))(x).abs().sum())


class Dropout(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.mask = torch.rand(x.shape) < 0.9
        return x * ctx.mask

    @staticmethod
    def backward(ctx, g):
        return g * ctx.mask


class Jittered(Saving):
    forward = staticmethod(lambda x: 2 * x)
    backward = staticmethod(lambda ctx, g: g * (1.5 + random.random()))


average = torch.ones(())


class Running(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.scale = average.mul_(0.5).add_(x.abs().mean() / 2).item()
        return x / ctx.scale

    @staticmethod
    def backward(ctx, g):
        return g / ctx.scale


for function in Dropout, Jittered, Running:
    print(torch.autograd.grad(function.apply(weights).sum(), weights))

n_calls, history = 0, []


class Talkative(Saving):
    n_calls = 0

    @staticmethod
    def forward(x):
        global n_calls
        n_calls += 1
        Talkative.n_calls += 1
        print("forward")
        warnings.warn("shown once")
        logging.warning("logged")
        return x.exp()

    @staticmethod
    def backward(ctx, g):
        history.append(len(history))
        return g * ctx.saved_tensors[0].exp()


for _ in range(2):
    grad(total(Talkative))(x)
print(n_calls, Talkative.n_calls, history)


class Recomputed(Function):
    """Its backward adds to the gradients of the layer's parameters."""

    @staticmethod
    def forward(ctx, layer, x):
        ctx.layer, ctx.x = layer, x
        return layer(x)

    @staticmethod
    def backward(ctx, g):
        x = ctx.x.detach().requires_grad_(ctx.x.requires_grad)
        with torch.enable_grad():
            ctx.layer(x).backward(g)
        return None, x.grad


layer = torch.nn.Linear(3, 2)
for _ in range(2):
    Recomputed.apply(layer, weights).square().sum().backward()
print(layer.weight.grad, average, torch.rand(2), random.random())
