"""Random nests of cond, while_loop, map and scan, among transforms and captures.

    random_control.py FIRST COUNT [plain]   prints a line of JSON for each seed

With `plain`, control flow and vmap are Python's own `if` and loops, and nothing is captured or
functionalized. PyTorch runs that form.
"""
import json
import random
import sys

PRELUDE = """\
import torch
from torch.func import functionalize, grad, hessian, jacfwd, jacrev, jvp, vjp, vmap
from torch._higher_order_ops import cond, map, scan, while_loop
from torch.fx.experimental.proxy_tensor import make_fx

torch.set_default_dtype(torch.float64)
ramp = torch.tensor([0.3, -0.8, 0.55])
spread = torch.tensor([[1.0], [-0.7], [0.4]])


def edited(a, b):
    a = (a + b).clone()
    a.view(3, 1)[1:].mul_(0.6)
    return a.add_(b * 0.3)


def frozen(a):
    with torch.no_grad():
        return a * 0.5
"""

PLAIN = """\
def cond(pred, true_fn, false_fn, operands):
    return (true_fn if pred else false_fn)(*operands)


def while_loop(cond_fn, body_fn, carried):
    while cond_fn(*carried):
        carried = body_fn(*carried)
    return carried


def map(f, xs):
    return torch.stack([f(x) for x in xs])


def scan(f, carry, xs, reverse):
    ys = []
    for x in xs.flip(0) if reverse else xs:
        carry, y = f(carry, x)
        ys.append(y)
    return carry, torch.stack(ys[::-1] if reverse else ys)


def vmap(f, in_dims=0):
    return lambda xs: map(f, xs.movedim(in_dims, 0))


def functionalize(f, remove=None):
    return f


def make_fx(f):
    return lambda example: f
"""

# Each gives a new vector of three elements. `a` and `b` are such vectors, `u` and `v` are new names
# for more, and `E` and `F` are expressions that may use those.
STEPS = [
    "({a}.sin() * {b})", "({a}.tanh() + {b} * 0.5)", "({a} * {b}.sum()).cos()",
    "({a}.flip(0) - {b}.softmax(0))", "edited({a}, {b})", "(frozen({a}) * {b})",
    "({a} * torch.tensor([1.0, -0.5, 0.25]))", "({a}.detach() * {b}.cos())",
]
CONTROL = [
    "cond({a}[0] > 0.05, lambda {u}, {v}: {E}, lambda {u}, {v}: {F}, ({a}, {b}))",
    # The root is NaN in the lanes that do not take it, whether it is passed or closed over.
    "cond({a}[1] > 0.05, lambda {u}, {v}: {u}[1].sqrt() * {E}, lambda {u}, {v}: {F}, ({a}, {b}))",
    "cond({a}[2] < 0.05, lambda {u}, {v}: {E}, lambda {u}, {v}: ({a}[2] * w[0]).log() * {F},"
    " ({b}, {b}))",
    # A lane that has stopped would index past the end.
    "while_loop(lambda i, {u}, {v}: i < ({a}.sum() * 3).sin() * 2 + 0.9,"
    " lambda i, {u}, {v}: (i + 1, {E} + ramp[i], {v} * 0.9), (torch.tensor(0), {a}, {b}))[1]",
    "map(lambda {u}: (lambda {v}: {E})({b}), {a} * spread).sum(0)",
    "(lambda last, ys: last + ys[0] * ys[2])(*scan(lambda {u}, {v}: ({E}, {F}), {a}, {b} * spread,"
    " reverse={flag}))",
]
TRANSFORMS = [
    "(vmap(lambda {u}: {G})({a} * spread) * spread).sum(0)",
    "vmap(lambda {u}: {G}, in_dims=1)(({a} + spread).t()).mean(0)",
    "grad(lambda {u}: ({G} * ramp).sum())({a})",
    "(lambda out, pull: pull(out.cos())[0])(*vjp(lambda {u}: {G}, {a}))",
    "sum(jvp(lambda {u}: {G}, ({a},), ({b}.cos(),)))",
    "jacrev(lambda {u}: {G})({a}).sum(0)",
    "jacfwd(lambda {u}: {G})({a}).sum(1)",
    "hessian(lambda {u}: {G}.sum())({a})[0].tanh()",
    "functionalize(lambda {u}: {G})({a})",
    "functionalize(lambda {u}: {G}, remove='mutations_and_views')({a})",
]


def draw(rng, names, plan):
    """`plan` has the kind of each expression, from the outside in."""
    u, v = f"u{len(names)}", f"v{len(names)}"
    a, b = rng.choice(names[-2:]), rng.choice(names)
    if not plan:
        return rng.choice(STEPS).format(a=a, b=b)
    if plan[0] == "transform":
        return rng.choice(TRANSFORMS).format(a=a, b=b, u=u, G=draw(rng, [*names, u, u], plan[1:]))
    parts = [draw(rng, [*names, u, v], plan[1:] if deep else [])
             for deep in rng.sample([True, rng.random() < 0.3], 2)]
    return rng.choice(CONTROL).format(a=a, b=b, u=u, v=v, E=parts[0], F=parts[1],
                                      flag=rng.random() < 0.5)


def draw_program(seed):
    rng = random.Random(seed)
    plan = ["transform"] * rng.randrange(4) + ["control"] * rng.randrange(1, 4)
    if rng.random() < 0.5:
        rng.shuffle(plan)
    function = f"lambda x: {draw(rng, ['w', 'x', 'x'], plan)}"
    needs_grad = rng.random() < 0.4
    # make_fx keeps no grad mode outside bodies.
    if rng.random() < 0.5:
        function = f"make_fx({function.replace('frozen', 'torch.sin')})(torch.ones(3))"
        around = rng.choice(["{}", "{}", "make_fx({})(-ramp)", "functionalize({})"])
        function = around.format(function)
    call = rng.choice(["f(x)", "f(x)", "vmap(f)(x * spread)"])
    return (f"w = torch.tensor([0.9, -0.4, 0.2])\nf = {function}\n"
            f"x = (ramp * {rng.uniform(-4, 4)}).sin().requires_grad_({needs_grad})\n"
            f"result = [{call}]\n"
            "if x.requires_grad:\n"
            "    result += torch.autograd.grad((result[0] * x).sum(), x)\n")


def outcome(source):
    scope = {}
    try:
        exec(source, scope)
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
    return {"values": [part.clone().flatten().tolist() for part in scope["result"]]}


first, count = map(int, sys.argv[1:3])
for seed in range(first, first + count):
    program = draw_program(seed)
    found = outcome("\n\n".join([PRELUDE, *[PLAIN] * (sys.argv[3:] == ["plain"]), program]))
    print(json.dumps({"seed": seed, "source": program} | found), flush=True)
