"""Every return that is marked disagrees with its forward, and no other does."""
import torch
from torch.autograd import Function
from torch.autograd.function import once_differentiable
from torch.func import grad, hessian, jacfwd, jacrev, jvp, vmap

x = torch.tensor([0.5, -1.25, 2.0])
table = torch.arange(9.0).reshape(3, 3).sin()


class Saving(Function):
    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)
        ctx.save_for_forward(*inputs)


def total(function):
    return lambda *args: function.apply(*args).sum()


class HalfSquare(Saving):
    forward = staticmethod(lambda x: x * x)

    @staticmethod
    def backward(ctx, g):
        return g * ctx.saved_tensors[0]  # wrong


class Untransposed(Saving):
    forward = staticmethod(lambda matrix, vector: matrix @ vector)

    @staticmethod
    def backward(ctx, g):
        matrix, vector = ctx.saved_tensors
        return torch.outer(g, vector), matrix @ g  # wrong


class ForgottenScale(Saving):
    forward = staticmethod(lambda x, scale: x * scale)

    @staticmethod
    def backward(ctx, g):
        return g * ctx.saved_tensors[1], None  # wrong


class TwoReturns(Function):
    @staticmethod
    def forward(ctx, x, power):
        ctx.x, ctx.power = x, power
        return x ** power

    @staticmethod
    def backward(ctx, g):
        if ctx.power == 3:
            return g * 3 * ctx.x, None  # wrong
        return g * 2 * ctx.x, None


class StraightThrough(Saving):
    forward = staticmethod(lambda x: (x * 255).round() / 255)

    @staticmethod
    def backward(ctx, g):
        return g  # wrong


class LastElement(Saving):
    forward = staticmethod(lambda x: x.sin())

    @staticmethod
    def backward(ctx, g):
        slope = ctx.saved_tensors[0].cos()
        slope[-1] = 0
        return g * slope  # wrong


class LeakyAtZeros(Saving):
    forward = staticmethod(lambda x: torch.where(x > 0, x, 0.1 * x))

    @staticmethod
    def backward(ctx, g):
        return g * (ctx.saved_tensors[0] > 0)  # wrong


class OnlyFloat32(Saving):
    forward = staticmethod(lambda x: torch.tanh(table @ x))

    @staticmethod
    def backward(ctx, g):
        return table.T @ (g * (1 - torch.tanh(table @ ctx.saved_tensors[0])))  # wrong


class LastLane(Saving):
    generate_vmap_rule = True
    forward = staticmethod(lambda x: x.abs())

    @staticmethod
    def backward(ctx, g):
        return g  # wrong


class Dirty(Function):
    forward = staticmethod(lambda x: x.mul_(3))

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.mark_dirty(output)

    @staticmethod
    def backward(ctx, g):
        return g / 3  # wrong


class HalfProduct(Saving):
    generate_vmap_rule = True
    forward = staticmethod(lambda a, b: a * b)

    @staticmethod
    def jvp(ctx, da, db):
        return da * ctx.saved_tensors[1]  # wrong


class MixesLanes(Saving):
    forward = staticmethod(lambda x: x - x.mean())

    @staticmethod
    def vmap(info, in_dims, x):
        return x - x.mean(), in_dims[0]  # wrong


class LosesTheBatch(Saving):
    forward = staticmethod(lambda x: x.exp())

    @staticmethod
    def vmap(info, in_dims, x):
        return x.exp(), None  # wrong


class Detached(Saving):
    forward = staticmethod(lambda x: x.sin())

    @staticmethod
    def backward(ctx, g):
        return g * ctx.saved_tensors[0].detach().cos()  # wrong


class DetachedUnderHessian(Saving):
    generate_vmap_rule = True
    forward = staticmethod(lambda x: x ** 3)
    jvp = staticmethod(lambda ctx, t: 3 * t * ctx.saved_tensors[0] ** 2)

    @staticmethod
    def backward(ctx, g):
        (x,) = ctx.saved_tensors
        return 3 * g * x * x.detach()  # wrong


class DetachedTangent(Saving):
    forward = staticmethod(lambda x: x.exp())
    backward = staticmethod(lambda ctx, g: g * ctx.saved_tensors[0].exp())

    @staticmethod
    def jvp(ctx, t):
        return t * ctx.saved_tensors[0].exp().detach()  # wrong


class Intermediate(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x.cos())
        return x.sin()

    @staticmethod
    def backward(ctx, g):
        return g * ctx.saved_tensors[0]  # wrong


class InnerStep(Saving):
    forward = staticmethod(lambda x: x.tanh())

    @staticmethod
    def backward(ctx, g):
        with torch.no_grad():
            slope = 1 - ctx.saved_tensors[0].tanh() ** 2
        return g * slope  # wrong


class Once(Saving):
    forward = staticmethod(lambda x: x.cosh())

    @staticmethod
    @once_differentiable
    def backward(ctx, g):
        return g * ctx.saved_tensors[0].sinh()  # wrong


print(grad(total(HalfSquare))(x))
print(grad(total(Untransposed), argnums=(0, 1))(table, x))
print(grad(total(ForgottenScale), argnums=(0, 1))(x, torch.tensor(2.0)))
for power in 2, 3:
    TwoReturns.apply(x.clone().requires_grad_(), power).sum().backward()
print(grad(total(StraightThrough))(x))
print(grad(total(LastElement))(torch.linspace(-1, 1, 5000)).sum())
print(grad(total(LeakyAtZeros))(torch.tensor([0.0, 1.0, 0.0, -2.0, 0.0])))
print(grad(total(OnlyFloat32))(x))
print(vmap(grad(total(LastLane)))(torch.linspace(5, -0.2, 20).reshape(10, 2)).sum())
print(grad(lambda x: Dirty.apply(x.clone()).sum())(x))
print(jacfwd(lambda x: HalfProduct.apply(x, x + 1))(x))
print(vmap(vmap(MixesLanes.apply))(table.expand(2, 3, 3)))
print(vmap(LosesTheBatch.apply)(table).shape)
print(grad(grad(lambda x: Detached.apply(x) * x))(x[0]))
print(hessian(total(DetachedUnderHessian))(x))
print(jacrev(lambda x: jvp(DetachedTangent.apply, (x,), (x,))[1])(x[0]))
leaf = x.clone().requires_grad_()
(slope,) = torch.autograd.grad(Intermediate.apply(leaf).square().sum(), leaf, create_graph=True)
print(torch.autograd.grad(slope.sum(), leaf))
(leaf - grad(lambda w: InnerStep.apply(w).square().sum())(leaf)).square().sum().backward()
print(leaf.grad)
print(grad(grad(lambda x: Once.apply(x) * x))(x[0]))
