"""Rebuild vmap and grad from the level push, wrap, unwrap and pop primitives."""
import torch
from torch._C import _functorch as ft


def by_hand_vmap(f, x, in_dim, out_dim):
    size = x.shape[in_dim]
    level = ft._vmap_increment_nesting(size, "error")
    try:
        wrapped = ft._add_batch_dim(x, in_dim, level)
        print(
            "  map level",
            level,
            ft.current_level(),
            ft.maybe_get_bdim(wrapped),
            tuple(wrapped.shape),
        )
        return ft._remove_batch_dim(f(wrapped), level, size, out_dim)
    finally:
        print("  popped", ft._vmap_decrement_nesting())


def by_hand_grad(f, x):
    level = ft._grad_increment_nesting()
    try:
        wrapped = ft._wrap_for_grad(x, level)
        ft.set_inplace_requires_grad_allowed(True)
        wrapped.requires_grad_()
        ft.set_inplace_requires_grad_allowed(False)
        print("  grad level", level, ft.dlevel(wrapped), ft._unwrap_for_grad(wrapped, level) is x)
        print("  other level leaves it alone", ft._unwrap_for_grad(wrapped, level + 1) is wrapped)
        (g,) = torch.autograd.grad(f(wrapped), wrapped, create_graph=True)
        return ft._unwrap_for_grad(g, level)
    finally:
        print("  popped", ft._grad_decrement_nesting())


def cubic(t):
    return (t**3).sum() * t[0]


m = torch.arange(1.0, 7.0).reshape(2, 3) / 2
print("columns", by_hand_vmap(lambda c: c * c.sum(), m, 1, 0).tolist())
print("constant", by_hand_vmap(lambda c: torch.tensor([7.0, 8.0]), m, 1, 1).tolist())
print("nested", by_hand_vmap(lambda r: by_hand_vmap(lambda e: e - r, r, 0, 1), m, 0, 0).tolist())
print("grad", by_hand_grad(cubic, m[0]).tolist())
print("vmap of grad", by_hand_vmap(lambda r: by_hand_grad(cubic, r), m, 0, 0).tolist())
print("library grad inside", by_hand_vmap(torch.func.grad(cubic), m, 1, 1).tolist())
print("library vmap outside", torch.func.vmap(lambda r: by_hand_grad(cubic, r))(m).tolist())
