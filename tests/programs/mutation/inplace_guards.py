"""Writes that would corrupt a derivative raise, and their harmless neighbours work."""
import torch
from torch.func import grad, jvp

x = torch.tensor([0.5, 1.0, 1.5])
captured = torch.zeros(3)


def attempt(label, thunk):
    try:
        print(label, thunk().tolist())
    except Exception as e:
        print(label, type(e).__name__)


def saved_input_changed(t):
    inner = t * 2
    out = inner.sin()
    inner[0] = 0.0
    return out.sum()


def unsaved_input_changed(t):
    inner = t * 2
    out = inner + 1
    inner.zero_()
    return (out**2).sum()


def by_autograd(f):
    leaf = x.clone().requires_grad_()
    return torch.autograd.grad(f(leaf), leaf)[0]


programs = {
    "write to the input": lambda t: t.mul_(2).sum(),
    "write to a view of the input": lambda t: t[:2].mul_(2).sum(),
    "write to a clone": lambda t: t.clone().mul_(t).sum(),
    "saved output changed": lambda t: t.exp().add_(1).sum(),
    "saved input changed": saved_input_changed,
    "unsaved input changed": unsaved_input_changed,
    "write to an expanded tensor": lambda t: (t * 1).expand(2, 3).add_(1).sum(),
}
for label, f in programs.items():
    attempt("grad: " + label, lambda: grad(f)(x.clone()))
    attempt("autograd: " + label, lambda: by_autograd(f))

attempt("jvp: saved output changed", lambda: jvp(programs["saved output changed"], (x,), (x,))[1])
attempt("jvp: saved input changed", lambda: jvp(saved_input_changed, (x,), (x,))[1])
attempt("grad: write to a captured tensor", lambda: grad(lambda t: captured.add_(t).sum())(x))
attempt("jvp: write to a captured tensor", lambda: jvp(lambda t: captured.add_(t), (x,), (x,))[1])
print("captured", captured.tolist())
attempt(
    "grad: write to a spare argument", lambda: grad(lambda t, c: (c.add_(2) * t).sum())(x, captured)
)
print("spare argument", captured.tolist())
