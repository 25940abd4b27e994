"""Plain autograd, dual tensors, custom functions and levels pushed by hand."""
import copy  # noqa: F401
import pickle  # noqa: F401

import torch
import torch.autograd.forward_ad as fw
from _cases import examine_cases
from torch import autograd
from torch._C import _functorch as ft

BEFORE_EACH = """
torch.manual_seed(0)
v, m, seen = torch.randn(3), torch.randn(2, 3), []
w, u = v.clone().requires_grad_(), torch.ones(3, requires_grad=True)
"""


def dual(f, *pairs):
    with fw.dual_level():
        return tuple(fw.unpack_dual(f(*(fw.make_dual(*pair) for pair in pairs))))


def within(context, thunk):
    with context:
        return thunk()


def function(**methods):
    """Cube, with some of its methods replaced."""
    methods = dict(
        forward=lambda x: x ** 3,
        setup_context=lambda ctx, inputs, output: (ctx.save_for_backward(inputs[0]),
                                                   ctx.save_for_forward(inputs[0])),
        backward=lambda ctx, g: 3 * g * ctx.saved_tensors[0] ** 2,
        jvp=lambda ctx, t: 3 * t * ctx.saved_tensors[0] ** 2,
    ) | methods
    members = {name: staticmethod(method) for name, method in methods.items() if method}
    members["generate_vmap_rule"] = "vmap" not in methods
    return type("Cube", (autograd.Function,), members)


def slope(f, x, **options):
    return autograd.grad(f(x).sum(), x, **options)[0]


def jvp_by_hand(f, x, t):
    level = ft._jvp_increment_nesting()
    try:
        with fw.dual_level():
            parts = fw.unpack_dual(f(fw.make_dual(ft._wrap_for_grad(x, level), t)))
            return [ft._unwrap_for_grad(part, level) for part in parts]
    finally:
        ft._jvp_decrement_nesting()


def functionalize_by_hand(f, x):
    level = ft._func_increment_nesting(True)
    try:
        wrapper = ft._wrap_functional_tensor(x, level)
        result = ft._unwrap_functional_tensor(f(wrapper), True)
        ft._propagate_functional_input_mutation(x, wrapper)
        return result
    finally:
        ft._func_decrement_nesting()


def save_nothing(ctx, inputs, output):
    pass


def keep_input(ctx, inputs, output):
    ctx.x = inputs[0]


def negate(ctx, g):
    return -g


def first_only(ctx, g):
    return g, None


def note_modes(x):
    return x * torch.tensor([x.requires_grad, torch.is_grad_enabled(), True])


cube = function().apply
identity = function(forward=lambda x: x, setup_context=save_nothing, backward=negate).apply

CASES = """
(w * u).sum().backward(inputs=[u]); w.grad, u.grad
y = w * 2; y.sin().sum().backward(inputs=y); w.grad, y.grad
w.square().sum().backward(create_graph=True); w.grad.requires_grad, slope(lambda _: w.grad, w)
y = (w + 1).sum(); y.backward(); y.backward(); w.grad
y = (w * u).sum(); y.backward(); y.backward(); w.grad
w.sum().backward(); g = w.grad; w.sum().backward(); g is w.grad, g, g.is_contiguous()
w.sum().backward(v); w.grad
v.sum().backward(); v.grad
autograd.backward([w.sum(), w * u], [None, v]); w.grad, u.grad
autograd.grad(w * 2, w, m, is_grads_batched=True)
autograd.grad(w.sum(), [w, u], materialize_grads=True)
autograd.grad(w.sum(), v)
autograd.grad(w, w, v), autograd.grad([w.sum(), w.prod()], w)
w.grad = m; w.grad
w.grad = v.double(); w.grad
w.grad = v; w.sum().backward(); v
w.requires_grad = False; (w * u).sum().backward(); w.grad, w.requires_grad
(w * 2).requires_grad_(False)
torch.arange(3).requires_grad_()
torch.zeros(2, requires_grad=True).is_leaf, m[0].requires_grad_().is_leaf, w.double().is_leaf
y = w.square(); w.data.mul_(2); y.sum().backward(); w.grad
y = w.square(); w.detach().mul_(2); y.sum().backward(); w.grad
w.sum().backward(); w.data = w - w.grad; w.data -= 1; w.square().sum().backward(); w, w.grad
y = w.exp(); y.detach_(); y.requires_grad, y.grad_fn
y = w * 1; y.retain_grad(); y.mul_(2); y.sum().backward(); y.grad, w.grad
y = within(torch.no_grad(), lambda: (w * 1)[:2].add_(1)); y.requires_grad
y = w * 1; z = within(torch.no_grad(), lambda: y[:2]); z.mul_(2)
y = w * 1; within(torch.no_grad(), lambda: y[:2].mul_(2)); y.sum().backward(); w.grad
b = torch.zeros(2, 3); r = b[1]; b[:] = w; r.requires_grad, autograd.grad(r.square().sum(), w)
h = w.register_hook(lambda g: g * 2); w.sum().backward(); h.remove(); w.sum().backward(); w.grad
y = w * 2; y.register_hook(seen.append); y.register_hook(torch.neg); slope(lambda _: y * y, w), seen
w.register_hook(lambda g: g[:2]); w.sum().backward(); w.grad
w.register_hook(lambda g: 1 / 0); w.sum().backward(); w.grad
v.register_hook(print)
grad(lambda x: (y := x * 2, y.register_hook(torch.sign))[0].square().sum())(v)
grad(lambda x: x.sum().backward())(v)
grad(lambda x: (torch.ones(3, requires_grad=True) * x).sum())(v)
vmap(grad(lambda x: slope(torch.sin, x, create_graph=True).sum()))(m)
w.sum().backward(); d = copy.deepcopy(w); d.requires_grad, d.grad, d.data_ptr() == w.data_ptr()
copy.deepcopy(w * 2)
pickle.loads(pickle.dumps(w)).requires_grad
repr(w * 2), repr(w.sum()), repr(w[0]), repr(cube(w)), repr(w.relu()), repr(w.view(1, 3))
next(torch.no_grad()(lambda: (yield w * 2))()).requires_grad, torch.is_grad_enabled()
within(torch.inference_mode(), lambda: (w * 2).requires_grad)
pull = vjp(torch.sin, v)[1]; pull(v, retain_graph=False); pull(v)
grad(lambda y: torch.no_grad()(jvp)(torch.enable_grad()(cube), (y,), (y,))[0].sum())(v)
linearize(lambda x: (x.sin() * x.sum(), v), v)[1](m[0])
autograd.functional.jacobian(torch.mul, (v, v[0])), autograd.functional.hessian(torch.prod, v)
autograd.functional.jvp(torch.sin, v, v), autograd.functional.vjp(torch.sin, v, v)
autograd.functional.hvp(torch.prod, v, v)
x = w.double(); autograd.gradcheck(cube, x, check_forward_ad=True), autograd.gradgradcheck(cube, x)
autograd.gradcheck(function(backward=negate).apply, (w.double(),))
autograd.gradcheck(function(jvp=negate).apply, w.double(), check_forward_ad=True)

dual(torch.mul, (v, m[0]), (m, m)), dual(lambda x: x > 0, (v, v)), dual(torch.detach, (v, v))
dual(lambda x: x.clone().mul_(x)[1:].exp_(), (v, m[0]))
dual(lambda x: (b := torch.zeros(2, 3), b[0].copy_(x))[0], (v, m[0]))
dual(torch.sin, (v, m))
fw.make_dual(v, v)
dual(lambda x: dual(torch.sin, (x, x)), (v, v))
d = dual(lambda x: seen.append(x) or x, (v, v)); dual(lambda x: x * seen[0], (v, v))
slope(lambda x: dual(torch.sin, (x, u))[1], w), slope(lambda t: dual(torch.exp, (v, t))[1], u)
dual(lambda x: slope(torch.exp, x), (w, m[0]))
dual(vmap(grad(torch.sin)), (v, m[0]))
grad(lambda x: dual(torch.exp, (x, x))[1].sum())(v)
dual(lambda x: within(fw._set_fwd_grad_enabled(False), x.sin) * x, (v, v))
jvp(lambda x: within(fw._set_fwd_grad_enabled(False), x.sin) * x, (v,), (v,))
jvp(lambda x: fw.unpack_dual(x.sin()).tangent, (v,), (v,))[0]
dual(cube, (v, m[0])), jvp_by_hand(cube, v, m[0])
functionalize_by_hand(lambda x: x.mul_(2) + 1, v), v
ft.reshape_dim_into(0, 0, m), ft.reshape_dim_into(1, 0, m), ft.reshape_dim_outof(0, 2, m.flatten())
torch._C._are_functorch_transforms_active(), ft.get_inplace_requires_grad_allowed()
vmap(grad(lambda x: seen.extend(i.key().name for i in ft.get_interpreter_stack()) or x))(v), seen

hessian(lambda x: vmap(cube)(x).sum())(v), jacrev(jacfwd(vmap(cube)))(v[:2])
vmap(vmap(grad(grad(cube))), in_dims=1)(m), slope(vmap(grad(cube)), w)
y = cube(w).sum(); y.backward(); y.backward(); w.grad
y = w * 1; z = cube(y); y.add_(1); z.sum().backward(); w.grad
slope(function(backward=lambda ctx, g: (g, g)).apply, w)
slope(function(backward=lambda ctx, g: (g, None)).apply, w)
slope(function(backward=lambda ctx, g: g[:2]).apply, w)
slope(function(backward=lambda ctx, g: g.expand(2, 3).double()).apply, w)
slope(function(backward=lambda ctx, g: None).apply, w, allow_unused=True)
slope(function(backward=lambda ctx, g: [][0]).apply, w)
slope(function(backward=None).apply, w)
slope(function(backward=None, vjp=lambda ctx, g: -g).apply, w)
jvp(function(jvp=None).apply, (v,), (v,))
identity(w) is w, identity(v) is v, slope(identity, w), grad(identity)(v[0])
f = function(forward=lambda x: x.view(1, 3), backward=lambda ctx, g: -g[0]).apply; slope(f, w)
f = function(forward=lambda x, n=2: x * n, backward=first_only).apply; f(v, n=3), f(v)
vmap(function(forward=lambda x, ys: x + ys[0], backward=first_only).apply)(m, [m])
grad(function(setup_context=keep_input, backward=lambda ctx, g: ctx.x).apply)(v[0])
function(setup_context=lambda ctx, i, o: ctx.save_for_backward(2)).apply(w)
slope(function(backward=autograd.function.once_differentiable(negate)).apply, w)
vmap(function(vmap=lambda info, dims, x: (x.T, 1)).apply)(m)
vmap(function(vmap=lambda info, dims, x: x).apply)(m)
vmap(function(vmap=lambda info, dims, x: (x, (0, 0))).apply)(m)
vmap(function(forward=lambda x: x + torch.rand(3)).apply)(m)
vmap(function(forward=lambda x: x + torch.rand(3)).apply, randomness='different')(m)
vmap(function(forward=lambda x: v * 1).apply)(m)
function(forward=note_modes).apply(w)
grad(lambda x: function(forward=lambda y: y * x, backward=negate).apply(x))(v[0])
y = function(forward=lambda x: x.view(3)).apply(w * 1); y.mul_(2); slope(lambda _: y, w)
y = w * w; w.requires_grad_(False); w.requires_grad_(); y.sum().backward(); w.grad
y = w * 2; y.retain_grad(); autograd.grad(y.sin().sum(), w), y.grad, w.grad
torch.func.linearize(function(backward=lambda ctx, g: g * 7).apply, v)[1](m[0])
push = torch.func.linearize(torch.sin, v)[1]; a = push(m[0]); v.zero_(); torch.equal(a, push(m[0]))
dual(lambda x: (seen.append(repr(x)), x)[1], (v, m[0])), seen
slope(function(backward=lambda ctx, g: torch.enable_grad()(slope)(torch.sin, w) * g).apply, u)
"""

examine_cases(CASES, globals(), BEFORE_EACH)
