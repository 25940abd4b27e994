import torch
from torch.func import grad, jacrev, vmap


class Double(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x * 2

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def backward(ctx, gradient):
        return gradient * 2


def loss(x):
    return x.cos().sum()


def step(x):
    slopes = vmap(grad(loss))(x)
    print("a graph break")
    return jacrev(torch.sin)(Double.apply(slopes)[0])


x = torch.arange(6.0).reshape(2, 3)
print(torch.compile(step, backend="eager")(x))
print(torch.compile(vmap(grad(loss)), backend="aot_eager", fullgraph=True)(x))
print(dict(torch._dynamo.utils.counters["stats"]))
