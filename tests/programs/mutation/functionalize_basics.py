"""Functionalized code gives eager results and still updates the inputs it wrote to."""
import torch
from torch._C import _functorch as ft
from torch.func import debug_unwrap, functionalize


def update(state, step):
    scratch = torch.zeros(2, 2)
    scratch.view(-1)[1:] = step
    scratch.t().mul_(torch.tensor([2.0, 3.0]))
    state["average"].mul_(0.5).add_(scratch.sum(0))
    state["count"] += 1
    return scratch, state["average"] / state["count"]


variants = {
    "eager": update,
    "mutations": functionalize(update, remove="mutations"),
    "mutations_and_views": functionalize(update, remove="mutations_and_views"),
}
for label, f in variants.items():
    storage = torch.tensor([1.0, 2.0, 3.0])
    state = {"average": storage[1:], "count": torch.tensor(1)}
    step = torch.tensor([0.5, -1.0, 2.0])
    f(state, step)
    scratch, scaled = f(state, step)
    print(label, scratch.tolist(), scaled.tolist(), ft.is_functorch_wrapped_tensor(scaled))
    print("  storage", storage.tolist(), "count", state["count"].item(), "step", step.tolist())

original = torch.tensor([1.0, 2.0])


def inspect(t):
    print(
        "inside",
        ft.is_functionaltensor(t),
        ft.maybe_get_level(t),
        ft.current_level(),
        debug_unwrap(t) is original,
    )
    t.add_(10)
    print("caller's tensor during the call", original.tolist())
    return t * 2


print("result", functionalize(inspect)(original).tolist())
print("caller's tensor after the call", original.tolist())
try:
    functionalize(update, remove="views")
except Exception as e:
    print("unknown mode", type(e).__name__)
