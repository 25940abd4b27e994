"""A graph keeps the ops on a subclass, and shows its class, sizes and strides."""
import torch
from _pair import Pair
from torch.func import grad
from torch.fx.experimental.proxy_tensor import make_fx


def example(rows, columns):
    values = torch.linspace(-1, 1, rows * columns).view(rows, columns)
    return Pair(values, values.flip(0) * 2)


def turned(x):
    return (x * 2).t().sin()


for mode in ("real", "fake", "symbolic"):
    graph = make_fx(turned, tracing_mode=mode)(example(2, 3))
    print(mode, graph(example(2, 3) + 1))
listing = make_fx(turned, tracing_mode="fake")(example(2, 3)).print_readable(False, True)
print("Pair(f32[2, 3][3, 1])" in listing, "Pair(f32[3, 2][1, 3])" in listing)

slope = make_fx(grad(lambda x: x.view(-1).sin().mean()), tracing_mode="symbolic")(example(2, 3))
print("other sizes", slope(example(4, 2)))
