"""Random programs of ops, views and writes, under up to four nested transforms.

    random_programs.py FIRST COUNT   draws them on PyTorch, and prints a line of JSON for each seed
    random_programs.py               runs the programs in such lines, and prints their outcomes

PyTorch lacks derivatives for some writes, and gets a few others wrong. So each program also has a
pure form, in which a view is a list of positions and a write makes a new tensor.
"""
import functools
import json
import random
import re
import sys
import warnings

import torch

PRELUDE = """\
import torch
import torch.autograd.forward_ad as fw
from torch.func import functionalize, grad, jacfwd, jacrev, jvp, vjp, vmap

torch.set_default_dtype(torch.float64)


def ramp(shape, phase):
    return (torch.arange(torch.Size(shape).numel()) * 1.7 + phase).sin().reshape(shape)


def weigh(t):
    return (t * ramp(t.shape, 0.3)).sum()


def dual(f, primals, tangents):
    with fw.dual_level():
        primal, tangent = fw.unpack_dual(f(fw.make_dual(*primals, *tangents)))
        return primal, torch.zeros_like(primal) if tangent is None else tangent
"""

OPS = """{a}.sin(); {a}.tanh(); {a}.exp(); {a}.sigmoid(); {a} * 0.7; 1 - {a}; {a} ** 2; {a} + {b}
    {a} * {b}; {a} - {b}; {a} / ({b} * {b} + 1); {a} * c; {a} + c; {a}.clone(); {a}.clone()
    {a}.sum({d}); {a}.mean({d}, keepdim=True); {a}.cumsum({d}); {a}.softmax({d}); {a}.flip({d})
    {a} @ {b}; torch.cat([{a}, {b}], {d}); torch.stack([{a}, {b}], {d}); {a}[[1, 0, 1]]
    torch.where({a} > 0.1, {a}, {b}); {a}.new_ones({a}.shape); torch.zeros_like({a})
    torch.ones({a}.shape); {a}.logsumexp({d}); {a}.detach() * {b}"""
VIEWS = """{a}[{i}]; {a}[:, {i}]; {a}[1:]; {a}[..., ::2]; {a}[None]; {a}.t(); {a}.transpose(0, {d})
    {a}.view(-1); {a}.view(-1, 2); {a}.unsqueeze({d}); {a}.squeeze(); {a}.diagonal()
    {a}.narrow({d}, 0, 2); {a}.expand(2, *{a}.shape); {a}.movedim(0, -1)
    {a}.unfold({d}, 2, 1)[0]"""
WRITES = {
    "{a}.add_({b})": "{a} + {b}",
    "{a}.add_(c)": "{a} + c",
    "{a}.sub_({b}, alpha=2)": "{a} - 2 * {b}",
    "{a}.mul_({b})": "{a} * {b}",
    "{a}.mul_(1.5)": "{a} * 1.5",
    "{a}.mul_(c)": "{a} * c",
    "{a}.div_({b} * {b} + 1)": "{a} / ({b} * {b} + 1)",
    "{a}.pow_(2)": "{a} ** 2",
    "{a}.tanh_()": "{a}.tanh()",
    "{a}.sin_()": "{a}.sin()",
    "{a}.neg_()": "-{a}",
    "{a}.copy_({b})": "0 * {a} + {b}",
    "{a}.zero_()": "0 * {a}",
    "{a}.fill_(c)": "0 * {a} + c",
    "{a}.clamp_(-0.45, 0.55)": "{a}.clamp(-0.45, 0.55)",
    "{a}.masked_fill_({b} > 0.1, 0.25)": "torch.where({b} > 0.1, 0.25, {a})",
    "{a}.addcmul_({b}, {b})": "{a} + {b} * {b}",
    "{a}[{i}] = {b}": "torch.where(at({a}, 0, {i}), {b}, {a})",
    "{a}[[{i}]] = {b}": "torch.where(at({a}, 0, {i}), {b}, {a})",
    "{a}[{i}] = 0.5": "torch.where(at({a}, 0, {i}), 0.5, {a})",
    "{a}[..., {i}] += {b}": "{a} + at({a}, -1, {i}) * {b}[..., None]",
}

PURE_PRELUDE = """\
def functionalize(f, remove=None):
    return f


def at(t, dim, i):
    mask = torch.arange(t.shape[dim]) == i % t.shape[dim]
    return mask if dim else mask.reshape(-1, *[1] * (t.ndim - 1))


class Pure:
    def __init__(self, t=None, memory=None, index=None):
        self.memory = memory or [t.flatten()]
        self.index = index if memory else torch.arange(t.numel()).reshape(t.shape)

    @property
    def t(self):
        return self.memory[0].index_select(0, self.index.flatten()).reshape(self.index.shape)

    def write(self, t):
        hits = self.index.flatten() == torch.arange(len(self.memory[0]))[:, None]
        self.memory[0] = torch.where(hits.any(1), hits.double() @ t.flatten(), self.memory[0])
"""

# Each takes the function `{f}` of (x, c), where c is 0-d. It passes c on, or one of its own.
TRANSFORMS = {
    "vmap": "vmap(lambda x: {f}(x, {c}), in_dims={d}, out_dims={o})(x)",
    "grad": "grad(lambda x: weigh({f}(x, {c})))(x)",
    "vjp": "(lambda out, pull: pull(out.cos())[0])(*vjp(lambda x: {f}(x, {c}), x))",
    "jvp": "sum(jvp(lambda x: {f}(x, {c}), (x,), (x.cos(),)))",
    "jacrev": "jacrev(lambda x: {f}(x, {c}).flatten()[:2])(x)",
    "jacfwd": "jacfwd(lambda x: weigh({f}(x, {c})))(x)",
    "functionalize": "functionalize(lambda x: {f}(x, {c}))(x)",
    "without views": "functionalize(lambda x: {f}(x, {c}), remove='mutations_and_views')(x)",
}


def is_ill_defined(write, scope):
    """Whether it writes to an element twice, or reads the memory that it writes."""
    target, *sources = (scope[name] for name in re.findall(r"v\d+", write))
    storages = [tensor.untyped_storage().data_ptr() for tensor in (target, *sources)]
    positions = torch.arange(target.untyped_storage().size())
    positions = positions.as_strided(target.shape, target.stride())
    return len(positions.unique()) < target.numel() or storages[0] in storages[1:]


def draw_step(rng, names, scope):
    """Returns a line and its pure form, or None if PyTorch does not take it."""
    family = rng.choice([OPS, VIEWS, VIEWS, WRITES, WRITES])
    form = rng.choice(list(WRITES) if family is WRITES else re.split(r"; |\n +", family))
    a, b, name = rng.choice(names), rng.choice([*names, "x"]), f"v{len(names)}"
    fill = functools.partial(str.format, d=rng.choice([0, 1, -1]), i=rng.choice([0, 1, -1]))
    read = functools.partial(fill, a=f"{a}.t", b=b if b == "x" else f"{b}.t")
    if family is WRITES:
        line, pure = fill(form, a=a, b=b), f"{a}.write({read(WRITES[form])})"
    elif family is VIEWS:
        index = fill(form, a=f"{a}.index").replace(".view(", ".reshape(")
        line, pure = f"{name} = {fill(form, a=a)}", f"{name} = Pure(None, {a}.memory, {index})"
    else:
        # With copies around it, what the op saves is safe from later writes.
        copy = rng.choice(["", ".clone()", ".clone()"])
        line = f"{name} = ({fill(form, a=a + copy, b=b + copy)}){copy}"
        pure = f"{name} = Pure({read(form)})"
    try:
        if family is WRITES and is_ill_defined(line, scope):
            return None
        exec(line, scope)
    except (RuntimeError, IndexError):
        return None
    names += [name] * (family is not WRITES)
    return line, pure


def draw_bodies(rng, shape):
    scope, names = {}, ["v0"]
    exec(f"{PRELUDE}x = ramp({shape}, 1); c = torch.tensor(0.8); v0 = x * 1.1", scope)
    steps = [("v0 = x * 1.1", "v0 = Pure(x * 1.1)")]
    steps += filter(None, (draw_step(rng, names, scope) for _ in range(rng.randrange(5, 22))))
    result = f"return {rng.choice(names)} + " + " + ".join(f"weigh({name})" for name in names)
    steps.append((result, re.sub(r"v\d+", r"\g<0>.t", result)))
    return ["def f0(x, c):\n" + "".join(f"    {line}\n" for line in lines) for lines in zip(*steps)]


def draw_program(seed):
    """Returns its source and its pure form."""
    rng = random.Random(seed)
    shape = rng.choice([[2, 3], [4], [2, 2], [3, 2, 2]])
    body, pure_body = draw_bodies(rng, shape)
    depth, rest = rng.randrange(5), []
    for level in range(depth):
        name = rng.choice([*TRANSFORMS, "vmap", "vmap", "grad", "jvp"])
        dim = rng.randrange(len(shape) + 1)
        if name == "vmap":
            shape.insert(dim, 2)
        call = TRANSFORMS[name].format(f=f"f{level}", c=rng.choice(["c", "c", "x.sum().cos() * c"]),
                                       d=dim, o=rng.choice([0, -1]))
        rest.append(f"def f{level + 1}(x, c):\n    return {call}\n")
    rest.append(f"x = ramp({shape}, 1).requires_grad_({rng.random() < 0.3})\n"
                f"result = [f{depth}(x, torch.tensor(0.8))]\n"
                "if x.requires_grad:\n"
                "    result += torch.autograd.grad(weigh(result[0]) + x.sum(), x)\n")
    source = "\n\n".join([PRELUDE, body, *rest])
    # A dual level goes with no other forward mode, nor with functionalize.
    if len(re.findall(r"(jvp|jacfwd|functionalize)\(", source)) == 1 and rng.random() < 0.5:
        source = source.replace("sum(jvp(", "sum(dual(")
    return source, "\n\n".join([PRELUDE, PURE_PRELUDE, pure_body, *rest])


def outcome(source):
    scope = {}
    try:
        exec(source, scope)
    except Exception as error:
        return {"error": type(error).__name__, "message": str(error)}
    return {"values": [part.flatten().tolist() for part in scope["result"]]}


warnings.simplefilter("ignore")
if sys.argv[1:]:
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        source, pure = draw_program(seed)
        print(json.dumps({"seed": seed, "source": source, "outcome": outcome(source),
                          "pure": outcome(pure)}))
else:
    for line in sys.stdin:
        print(json.dumps(outcome(json.loads(line)["source"])))
