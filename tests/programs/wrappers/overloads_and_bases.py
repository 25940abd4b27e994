"""A subclass and a graph tell an op's overloads apart, and a view knows its base."""
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

from _pair import Pair

aten = torch.ops.aten
NAMES = {
    aten.sum.default: "total", aten.sum.dim_IntList: "sum along",
    aten.mean.default: "average", aten.mean.dim: "mean along",
    aten.mul.Tensor: "mul", aten.mul.Scalar: "mul by a scalar",
    aten.gt.Tensor: "above a tensor", aten.gt.Scalar: "above a number",
    aten.pow.Tensor_Scalar: "power", aten.pow.Tensor_Tensor: "power of tensors",
    aten.pow.Scalar: "exponential"}
SOFTMAXES = {aten._softmax.default: "softmax", aten._log_softmax.default: "log_softmax"}


class Named(Pair):
    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        result = func(*(arg.a if isinstance(arg, cls) else arg for arg in args), **kwargs or {})
        print((NAMES | SOFTMAXES)[func], len(args), f"{result.sum().item():.3f}")
        return cls(result)


def overloaded(x):
    return (x.sum(), x.sum(0, True), x.mean(), x.mean(1, True), x * 2, x > x, x > 2, x ** 3,
            x ** x, 2 ** x)


x = torch.arange(1.0, 5.0).view(2, 2).clone()
overloaded(Named(x))
Named(x).softmax(0), Named(x).log_softmax(1)
for mode in "real", "symbolic":
    graph = make_fx(overloaded, tracing_mode=mode)(x).graph
    print([NAMES[node.target] for node in graph.nodes if node.target in NAMES])
widened = make_fx(lambda x: x.sum(dtype=torch.float64))(x).graph
print([NAMES[node.target] for node in widened.nodes if node.target in NAMES])
print(aten.sum.default.overloadpacket is aten.sum)

for tensor in x, Pair(x), FakeTensorMode().from_tensor(x):
    print(tensor._base, tensor.t()[1]._base is tensor, tensor[0]._is_view(), (tensor + 1)._base)

with FakeTensorMode():
    spread = torch.empty_strided((10**6, 3), (1, 2 * 10**6))
print(spread.shape, spread.stride(), spread._base)
print([row.tolist() for row in torch.nested.masked_select(x, x > 1).unbind()])
