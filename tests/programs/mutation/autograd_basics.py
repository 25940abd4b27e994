"""Accumulate, retain and differentiate gradients with plain autograd."""
import torch

w = torch.tensor([1.0, -2.0, 0.5], requires_grad=True)
spare = torch.ones(2, requires_grad=True)
hidden = w.tanh()
hidden.retain_grad()
loss = (hidden * w).sum()
print("flags", w.is_leaf, hidden.is_leaf, w.grad is None, w.grad_fn is None, hidden.grad_fn is None)
loss.backward(retain_graph=True)
print("first", w.grad.tolist(), hidden.grad.tolist())
loss.backward()
print("accumulated", w.grad.tolist())
try:
    loss.backward()
except Exception as e:
    print("graph already freed", type(e).__name__)

w.grad.zero_()
(w**2).backward(torch.tensor([1.0, 0.0, 3.0]))
print("weighted", w.grad.tolist())
try:
    (w**2).backward()
except Exception as e:
    print("vector without weights", type(e).__name__)

first, missing = torch.autograd.grad(
    (w**4).sum() * w[0], [w, spare], create_graph=True, allow_unused=True
)
(second,) = torch.autograd.grad(first.sum(), w, create_graph=True)
(third,) = torch.autograd.grad(second[0], w)
print("orders", first.tolist(), second.tolist(), third.tolist())
print("unused", missing is None, "tracked", second.requires_grad, third.requires_grad)
try:
    torch.autograd.grad(w.sum(), spare)
except Exception as e:
    print("unused input", type(e).__name__)

alias = w.detach()
with torch.no_grad():
    w -= 0.1 * w.grad
    print("inside no_grad", (w * 2).requires_grad, torch.is_grad_enabled())
print("stepped", w.tolist(), alias.tolist(), w.is_leaf, w.requires_grad, alias.requires_grad)
