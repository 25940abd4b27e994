"""Graphs with symbolic sizes, run at sizes other than their example's."""
import math

import torch
import torch.nn.functional as F
from torch.func import functionalize, grad, jacrev, vmap
from torch.fx import Interpreter
from torch.fx.experimental.proxy_tensor import make_fx

torch.manual_seed(1)


def sample(*sizes):
    return torch.linspace(-1, 2, math.prod(sizes)).view(sizes).sin()


def attend(x):
    batch, length, width = x.shape
    heads = x.view(batch, length, 2, width // 2).transpose(1, 2)
    scores = heads @ heads.transpose(-1, -2) / heads.shape[-1] ** 0.5
    scores = scores.masked_fill(torch.ones(length, length).triu(1) > 0, -math.inf)
    return (scores.softmax(-1) @ heads).transpose(1, 2).reshape(batch, -1)


def convolve(x):
    features = F.conv1d(x, torch.ones(2, x.shape[1], 2), padding=1)
    return features.softmax(-1).flatten(1)


def write(x):
    y = x.clone()
    y[1:, :, 0] += x[:-1, :, -1]
    return y.var(1) + y.shape[0]


def classify(x):
    logits = x.flatten(0, 1)
    return F.cross_entropy(logits, torch.arange(logits.shape[0]) % x.shape[2])


def pieces(x):
    left, right = x.chunk(2, dim=-1)
    return F.pad(torch.stack([left, right.flip(0)]).roll(1, 2), (1, 2)).cumsum(-1).mean(0)


def branch(x):
    return torch.cond(x.shape[0] > 2, lambda t: t.sum(0) / t.shape[0], lambda t: t[0] * 2, (x,))


def summed(f):
    return lambda x: f(x).sin().sum()


PROGRAMS = {
    "attend": attend, "convolve": convolve, "write": write, "classify": classify, "pieces": pieces,
    "branch": branch, "functionalized": functionalize(write),
    "vmap": vmap(grad(lambda x: (x @ x.t()).logsumexp(0).mean())),
    "jacobian": lambda x: jacrev(lambda t: t.sum((0, 1)).sin())(x),
    **{f"grad {f.__name__}": grad(summed(f)) for f in (attend, convolve, write, classify, pieces)},
}
for name, program in PROGRAMS.items():
    graph = make_fx(program, tracing_mode="symbolic")(sample(3, 5, 8))
    again = make_fx(graph, tracing_mode="symbolic")(sample(3, 5, 8))
    for x in sample(2, 7, 6), sample(4, 4, 12):
        out = graph(x)
        print(name, tuple(out.shape), (out * sample(*out.shape)).sum().item(),
              torch.allclose(out, program(x), atol=1e-4), torch.allclose(out, again(x), atol=1e-5))


def numbers(x, n):
    rows = x.shape[0]
    return x[:n] * (rows / 2), rows * n - 1, torch.sym_max(rows, n), (rows + 1) // 2 == 2, -rows % 3


graph = make_fx(numbers, tracing_mode="symbolic")(sample(5), 3)
for arguments in (sample(4), 2), (sample(9), 4):
    first, *rest = Interpreter(graph).run(*arguments)
    print("numbers", first.tolist(), rest, list(graph(*arguments)[1:]))


def reads(x, counts):
    n = counts[0].item()
    torch._check(n >= 1)
    torch._check(n <= x.shape[0])
    positive = x[x > 0]
    return x[:n].sum() + positive.sum() * x.max().item(), x.narrow(0, 0, n) * positive.shape[0]


for mode in "fake", "symbolic":
    graph = make_fx(reads, tracing_mode=mode)(sample(6), torch.tensor([2, 0]))
    print(mode, [t.tolist() for t in graph(-sample(6), torch.tensor([4, 1]))])
