"""Prints what the transforms make of unusual arguments and of mistakes."""
import collections
import functools  # noqa: F401

import torch
from torch._C import _functorch as ft
from torch.func import vmap
from torch.utils._pytree import register_pytree_node, tree_map_only


class Box:
    def __init__(self, content):
        self.content = content

    def __repr__(self):
        return f"Box({self.content})"


register_pytree_node(Box, lambda box: ([box.content], None), lambda items, _: Box(*items))
Pair = collections.namedtuple("Pair", "a b")
torch.manual_seed(0)
v, m, c = torch.randn(3), torch.randn(2, 3), torch.randn(2, 3, 4)
total = torch.sum


def attempt(label, thunk):
    try:
        print(label, "->", tree_map_only(torch.Tensor, lambda t: (t.dtype, t.tolist()), thunk()))
    except Exception as error:
        print(label, "raises", type(error).__name__)


def escaped(transform):
    kept = []
    transform(lambda x: kept.append(x * 2) or x.sum())(m)
    return kept[0]


def without_grad(x):
    with torch.no_grad():
        scale = x * x
    return (scale * x).sum()


def seeded(thunk):
    torch.manual_seed(1)
    return thunk(), torch.rand(1)


def batch_dim_after(op):
    return vmap(lambda x: torch.tensor(ft.maybe_get_bdim(op(x))), in_dims=1)(c)[0]


CASES = """
vmap(lambda box: Box(box.content * 2))(Box(m))
vmap(lambda d: d['a'] + d['b'], in_dims=({'b': None, 'a': 0},))(dict(a=m, b=v))
vmap(lambda d: d['a'], in_dims=({'b': 0},))(dict(a=m))
vmap(lambda p: p.a + p.b, in_dims=((0, None),))(Pair(m, v))
vmap(lambda p: p[0] + p[1], in_dims=([0, None],))((m, v))
vmap(torch.add, in_dims=[0, None])(m, v)
vmap(lambda x, n: x * n, in_dims=(0, None))(m, 2)
vmap(lambda x, n: x)(m, None)
vmap(lambda x: (x, 'text'), out_dims=(0, None))(m)
vmap(lambda x: (x, None))(m)
vmap(lambda x: None)(m)
vmap(lambda x: ())(m)
vmap(lambda x: v, out_dims=None)(m)
vmap(lambda x: v, out_dims=1)(m)
vmap(torch.sin, out_dims=(1,))(m)
vmap(torch.sin, out_dims=(0, 0))(m)
vmap(torch.sin, out_dims='a')(m)
vmap(torch.sin, in_dims=1.0)(m)
vmap(lambda: v)()
vmap(torch.sin)(v[0])
vmap(torch.sin)(torch.zeros(0, 2))
vmap(lambda x: x.max(0))(m).values
vmap(torch.sin, randomness='other')
vmap(torch.sin, chunk_size=0)
vmap(lambda x: (x.sum(), x), in_dims=2, out_dims=(0, 1), chunk_size=3)(c)
vmap(functools.partial(torch.add, other=v))(m)
vmap(lambda x: x.tolist())(m)
vmap(lambda x: x[x > 0])(m)
vmap(lambda x: x.nonzero())(m)
vmap(lambda x: torch.tensor([x[0], x[1]]))(m)
vmap(lambda x: float(x))(v)
vmap(lambda x: torch.equal(x, x))(m)
vmap(lambda x: x + torch.rand(3))(m)
seeded(lambda: vmap(lambda x: torch.rand(3), randomness='same')(m))
seeded(lambda: vmap(lambda x: torch.randn(3), randomness='different')(m))
seeded(lambda: vmap(torch.rand_like, randomness='different')(m))
seeded(lambda: vmap(torch.randn_like, randomness='same')(m))
seeded(lambda: vmap(lambda x: torch.randperm(4), randomness='different')(m))
seeded(lambda: vmap(lambda x: torch.randint(9, (2,)), randomness='different')(m))
seeded(lambda: vmap(lambda x: torch.rand(()), randomness='same', chunk_size=2)(v))
seeded(lambda: [torch.randint(-5, 2 ** k, (3,)) for k in (3, 27, 28, 29, 32, 40)])
seeded(lambda: (torch.randperm(7), torch.randn(37)[::6], torch.randn(17, dtype=torch.float64)[::4]))
escaped(vmap) + 1
escaped(grad) + 1
ft.maybe_get_level(escaped(grad)), ft.dlevel(escaped(grad)), ft.maybe_get_level(escaped(vmap))
grad(lambda x: (x * escaped(grad)).sum())(m)
debug_unwrap(escaped(vmap))
[batch_dim_after(op) for op in (torch.sin, torch.clone, torch.zeros_like, lambda x: x ** 2)]
[batch_dim_after(op) for op in (lambda x: x + x, lambda x: x.sum(0), lambda x: x.reshape(-1))]
[batch_dim_after(op) for op in (lambda x: x * 2, lambda x: x > 0, lambda x: x.double(), torch.t)]
grad(lambda box: box.content.sum())(Box(v))
grad(lambda p: (p.a * p.b).sum())(Pair(v, m))
grad(lambda x, y: (x * y).sum(), (1, 0))(v, m)
grad(lambda x, *, y: (x * y).sum())(v, y=m)
grad(total, (0, 0))(v)
grad(total, ())(v)
grad(total, [0])(v)
grad(total)(2.0)
grad(lambda d: d['x'].sum())(dict(x=v, name='a'))
grad(lambda x: 1.0)(v)
grad(lambda x: (x.sum(),))(v)
grad(lambda x: x.sum(0, keepdim=True))(v)
grad(lambda x: x.argmax())(v)
grad(lambda x: (x.sum(), 3), has_aux=True)(v)
grad(lambda x: (x.sum(), None), has_aux=True)(v)
grad(lambda x: [x.sum(), x], has_aux=True)(v)
grad(lambda x: (x.sum(), [x, {'a': x > 0}]), has_aux=True)(v)
grad_and_value(lambda x: (x.sum(), x), has_aux=True)(v)
grad(lambda x: x.double().square().sum())(v)
grad(lambda x: (x.detach() * x).sum())(v)
grad(lambda x: x.sum() * x.sum().item())(v)
grad(lambda x: (torch.tensor(x.tolist()) * x).sum())(v)
grad(without_grad)(v), jvp(without_grad, (v,), (v,)), hessian(without_grad)(v)
torch.no_grad()(grad(lambda x: x.square().sum()))(v)
grad(lambda y: torch.no_grad()(grad(lambda x: x.pow(3).sum()))(y).sum())(v)
grad(lambda x: (x.sum(), torch.tensor([x.requires_grad, (x > 0).requires_grad])), has_aux=True)(v)
vjp(lambda x: {'a': x, 'b': 2 * x}, v)[1]({'a': v, 'b': v})
vjp(lambda x: {'a': x, 'b': 2 * x}, v)[1]((v, v))
vjp(torch.sin, v)[1](v.double())
vjp(torch.sin, v)[1](1.0)
vjp(lambda x: x > 0, v)[0]
vjp(lambda x: (), v)[0]
vjp(lambda x, n: x * n, v, 2)[0]
vjp(lambda x: (x, x.sum()), v, has_aux=True)[::2]
vmap(vjp(torch.sin, v)[1])(m)
grad(lambda u: vjp(torch.sin, v)[1](u)[0].square().sum())(v)
grad(lambda u: vjp(torch.sin, u)[1](v, create_graph=False)[0].sum())(v)
jvp(torch.sin, (v,), (m,))
jvp(torch.sin, (v,), [v])
jvp(torch.sin, (v.long(),), (v,))
jvp(torch.add, (v, 2.0), (v, 1.0))
jvp(lambda x: m, (v,), (v,))
jvp(lambda x: m, (v,), (v,), strict=True)
jvp(torch.sin, (v,), (v,), strict=True)
jvp(lambda x: (x > 0, x.argmax()), (v,), (v,))
jvp(lambda x: 1.0, (v,), (v,))
jvp(lambda x: (x, {'a': x * 2}), (v,), (v,), has_aux=True)
jacrev(lambda x, y: {'p': x * y.sum(), 'q': y[0]}, (1, 0))(v, m)
jacfwd(lambda x, y: {'p': x * y.sum(), 'q': y[0]}, (1, 0))(v, m)
jacrev(lambda d: d['a'] * d['b'], chunk_size=2)(dict(a=v, b=v[0]))
jacfwd(lambda x, n: (x ** n, x), has_aux=True)(v, 2)
jacrev(lambda x, n: (x ** n, x), has_aux=True)(v, 2)
jacrev(lambda x: x.double())(v), jacfwd(lambda x: x.double())(v)
jacrev(torch.sin)(v[:0]), jacfwd(torch.sin)(v[:0])
jacrev(torch.sin)(v.long())
jacfwd(torch.sin)(v.long())
jacrev(torch.sin, chunk_size=0)
jacfwd(lambda x: x * torch.rand(3))(v)
seeded(lambda: jacfwd(lambda x: x * torch.rand(3), randomness='same')(v))
hessian(lambda x, y: (x * y * y).sum(), (0, 1))(v[:2], v[1:])
hessian(torch.sin)(v[0])
"""

for case in CASES.strip().splitlines():
    attempt(case, lambda: eval(case, vars(torch.func) | globals()))
