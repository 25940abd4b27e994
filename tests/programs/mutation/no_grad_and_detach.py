"""How no_grad and detach cut derivatives inside, outside and between transform levels."""
import torch
from torch.func import grad, jacrev, jvp, vjp, vmap

x = torch.tensor(1.5)
one = torch.tensor(1.0)


def frozen_factor(t):
    with torch.no_grad():
        factor = t**2
    return factor * t**2


def detached_factor(t):
    return (t**2).detach() * t**2


for label, f in [("no_grad", frozen_factor), ("detach", detached_factor)]:
    print(
        label,
        "grad",
        grad(f)(x).item(),
        "second",
        grad(grad(f))(x).item(),
        "jvp",
        jvp(f, (x,), (one,))[1].item(),
    )
    print(label, "vmap of grad", vmap(grad(f))(torch.tensor([1.0, 2.0])).tolist())

leaf = torch.tensor(1.5, requires_grad=True)
with torch.no_grad():
    slope = grad(lambda t: t**3)(leaf)
    print(
        "grad under no_grad",
        slope.item(),
        slope.requires_grad,
        "tracking afterwards",
        torch.is_grad_enabled(),
    )
    print("jacrev under no_grad", jacrev(torch.sin)(leaf).item())
    print("vmap under no_grad", vmap(lambda t: t * leaf)(torch.ones(2)).requires_grad)
    print("second order under no_grad", grad(grad(lambda t: t**3))(leaf).item())
    out, pull = vjp(lambda t: t**3, leaf)
print("vjp made under no_grad", out.requires_grad, pull(one)[0].item())
print("grad with tracking on", grad(lambda t: t**3)(leaf).requires_grad)


def inner_is_constant(t):
    with torch.no_grad():
        slope = grad(lambda s: s**3)(t)
    return slope * t


def switched_back_on(t):
    with torch.no_grad():
        with torch.enable_grad():
            square = t * t
    return square * t


print("between levels", grad(inner_is_constant)(x).item())
print("enable_grad", grad(switched_back_on)(x).item())
print("all detached", grad(lambda t: t.detach() * 2)(x).item())
print("straight through", grad(lambda t: (t + (t.floor() - t).detach()) ** 2)(x).item())
