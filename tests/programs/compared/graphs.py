"""make_fx, and control flow where PyTorch runs it."""
import torch
from _cases import examine_cases
from torch._higher_order_ops import map, scan, utils
from torch.fx.experimental.proxy_tensor import make_fx

CASES = """
make_fx(lambda x: x[x > 0] * 2)(x)(-x)
make_fx(lambda x: x.masked_select(x > 0).sum())(x)(x.abs())
make_fx(lambda x, i: x[i])(x, torch.tensor([0]))(x, torch.tensor([2]))
make_fx(lambda x: x * x.sum().item())(x)
make_fx(lambda x: x * torch.tensor(2.0).item())(x)(-x)
make_fx(lambda x: x if x.sum() > 0 else -x)(x)
make_fx(lambda x: x.sin().view(3, 1), tracing_mode="fake")(x)(-x)
g = make_fx(lambda x: torch.tensor([1.0, 2.0, 3.0]).add_(x))(x); g(x); g(x)
g = make_fx(lambda x: x.mul_(2).sum())(x.clone()); g(x), x
make_fx(lambda x, n, d: {"a": x * n, "b": [d["w"], None, 4]})(x, 2, {"w": x + 1})(-x, 2, {"w": x})
make_fx(lambda x: x + torch.rand(3))(x); g = make_fx(torch.rand_like)(x); g(x).equal(g(x))
make_fx(lambda w: torch.autograd.grad((w * w).exp().sum(), w))(w)(torch.ones(3))
make_fx(lambda x: make_fx(torch.sin)(x)(x) + 1)(x)(-x)
torch.fx.Interpreter(make_fx(lambda x: x.view(1, 3).t().contiguous().max(0))(x)).run(-x)[0]
torch.fx.Interpreter(make_fx(lambda x: x[None][:, torch.tensor([0, 2])])(x)).run(-x)
make_fx(lambda x: (x.var(0), x.roll(1, 0), x.repeat(2)))(x)(torch.arange(5.0))
make_fx(lambda x: x / float(torch.tensor(3.0).sqrt()))(x)(-x)
make_fx(lambda i: i.bincount(minlength=3))(torch.tensor([0, 1]))(torch.tensor([4, 4]))
grad(make_fx(lambda x: (x * 1).clamp_(max=1.5).sum())(x))(x)
make_fx(lambda m: torch.cond(yes, write_if_contiguous, torch.neg, (m.t(),)))(m)(m)
make_fx(lambda m: torch.cond(yes, torch.sin, torch.neg, (m.t(),)).t().contiguous().view(-1))(m)(m)
[n.target is torch.ops.aten.sin.default for n in make_fx(torch.sin)(x).graph.nodes]
torch.cond(yes, lambda x: x * x.sum().item(), lambda x: x[x > 0].sum() * x, (x,))
torch.cond(~yes, lambda x: x * x.sum().item(), lambda x: x[x > 0].sum() * x, (x,))
torch.cond(yes, lambda x: (x[:2] * 1, 2), lambda x: (x * 1, 3), (x,))
torch.cond(torch.tensor([0]), torch.sin, torch.cos, (x,))
torch.cond(yes, torch.mul, torch.add, (x, 2))
torch.cond(yes, lambda x: x * 2, lambda x: x * w, (x,)).sum().backward(); w.grad
torch.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x * 2), (0, x))
torch.while_loop(lambda i, x: i < 3, count_in_place, (0, m))
torch.while_loop(lambda i, s: i < 3, lambda i, s: (i + 1, s + 1 / (i + 3)), (0, x.double()))
torch.while_loop(lambda d: d["a"].sum() < 9, lambda d: [{"a": d["a"] * 2}], [{"a": x}])
scan(lambda h, x: (h + x, h * x), x[:2], torch.arange(6.0).view(2, 3), dim=1)
scan(lambda h, x: (h + x, h * x), x, torch.ones(0, 3))
scan(lambda h, _: (h + 1, h * 2), x, None, length=2)
scan(lambda h, x: (h + x, None), x, torch.ones(2, 3))
map(lambda x, n: x * n, x, 3)
map(torch.sin, torch.ones(0))
utils._stack_pytree(utils._unstack_pytree({"a": x, "b": [-x]}))
utils.autograd_not_implemented(torch.sin, False)(x)
utils.autograd_not_implemented(torch.sin, False)(w)
utils.autograd_not_implemented(torch.sin, True)(w)
utils.autograd_not_implemented(torch.sin, True)(w).sum().backward()
torch.fx.Interpreter(make_fx(lambda m: scan(lambda h, r: (h + r, h * r), m[0] * 1, m))(m)).run(-m)
torch.fx.Interpreter(make_fx(lambda m: map(torch.mul, m, m[0] * 1))(m)).run(-m)
"""

BEFORE_EACH = """
x, yes = torch.tensor([1.0, -0.5, 2.0]), torch.tensor(True)
w = torch.tensor([0.1, 0.2, 0.3], requires_grad=True)
m = torch.arange(9.0).view(3, 3)


def write_if_contiguous(m):
    m = m * 2
    m.reshape(-1)[0] = 100
    return m


def count_in_place(i, m):
    i += 1
    return i, m * 2
"""

examine_cases(CASES, {"torch": torch, "make_fx": make_fx, "map": map, "scan": scan, "utils": utils},
              BEFORE_EACH)
