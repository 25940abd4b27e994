"""Backpropagate through the results of transforms, and call autograd from inside them."""
import torch
from torch.func import grad, jacrev, jvp, vjp, vmap

w = torch.tensor([0.4, -0.7], requires_grad=True)
xs = torch.tensor([[1.0, 2.0], [-0.5, 0.3], [0.8, -1.2]])


def field(x):
    return torch.tanh(x * w).sum() ** 2


results = {
    "vmap": lambda: vmap(field)(xs),
    "grad": lambda: grad(field)(xs[0]),
    "vmap of grad": lambda: vmap(grad(field))(xs),
    "jvp": lambda: jvp(field, (xs[0],), (xs[1],))[1],
    "vjp": lambda: vjp(field, xs[0])[1](torch.tensor(2.0))[0],
    "jacrev of grad": lambda: jacrev(grad(field))(xs[2]),
    "grad at the leaf": lambda: grad(lambda p: (p**3).sum())(w),
}
for label, compute in results.items():
    w.grad = None
    out = compute()
    untouched = w.grad is None
    (out**2).sum().backward()
    print(label, out.requires_grad, untouched, w.grad.tolist())

y = (xs @ w).sin()
rows = vmap(lambda c: torch.autograd.grad(y, w, c, retain_graph=True)[0])(torch.eye(3))
print("batched cotangents", rows.tolist())


def penalty(x):
    (slope,) = torch.autograd.grad((x**3).sum(), x, create_graph=True)
    return slope.dot(slope)


print("autograd.grad under grad", grad(penalty)(xs[0]).tolist())
for label, f in [
    ("backward", lambda x: (x * w).sum().backward()),
    ("requires_grad_", lambda x: x.clone().requires_grad_()),
]:
    try:
        vmap(f)(xs)
    except Exception as e:
        print(label, "under vmap", type(e).__name__)
