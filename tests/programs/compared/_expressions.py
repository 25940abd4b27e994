"""Prints what each expression gives, or which exception: plainly and under each transform."""
import re

import numpy
import torch
import torch.nn.functional as F  # noqa: F401
from torch.func import grad, jvp, vmap


def show(result):
    if isinstance(result, torch.Tensor):
        return f"{result.dtype} {tuple(result.shape)} {result.tolist()}"
    return ", ".join(map(show, result))


def report(label, compute):
    try:
        print(label, "->", show(compute()))
    except Exception as error:
        print(label, "raises", type(error).__name__)
        return False
    return True


def examine(expression, reals, others, second, skipped):
    code = compile(expression, "<expression>", "eval")
    used = {name: reals[name] for name in code.co_names if name in reals}

    def f(values):
        result = eval(code, globals(), others | values)
        return [result] if isinstance(result, torch.Tensor) else list(result)

    def real_parts(values):
        return [part for part in f(values) if part.is_floating_point()]

    def weighted(values):
        return sum((part.flatten() * torch.arange(1, part.numel() + 1)).sum()
                   for part in real_parts(values))

    def aliases(part):
        """Whether a write to `part` would change an input."""
        return any(numpy.shares_memory(part.numpy(), given.numpy()) for given in used.values())

    def compare(mode, compute):
        if not re.match(skipped, f"{mode} {expression}"):
            report(f"{mode} {expression}", compute)

    if not report(expression, lambda: f(used)) or not used:
        return
    compare("aliases", lambda: [torch.tensor(aliases(part)) for part in f(used)])
    batch = {name: torch.stack([used[name], second[name]], -1) for name in used}
    compare("vmap", lambda: vmap(f, in_dims=-1)(batch))
    if real_parts(used):
        tangents = {name: 1.5 + second[name].nan_to_num(0, 0, 0).sin() for name in used}
        compare("grad", lambda: grad(weighted)(used).values())
        compare("jvp", lambda: jvp(real_parts, (used,), (tangents,))[1])


def examine_all(expressions, draw, skipped="$"):
    """`draw` returns two dicts of the names in use: those to differentiate and map, and the rest.

    Each entry of `expressions` may hold several, apart by semicolons or lines. The pattern
    `skipped` matches labels such as "jvp x.sin()".
    """
    torch.manual_seed(0)
    (reals, others), (second, _) = draw(), draw()
    for expression in filter(None, map(str.strip, re.split("[;\n]", ";".join(expressions)))):
        examine(expression, reals, others, second, skipped)
