"""Piecewise and special pointwise functions with their derivatives in both arguments."""
import torch
from torch.func import grad, jvp, vmap

a = torch.tensor([-1.4, 0.3, 0.9])
b = torch.tensor([0.5, 0.6, 0.2])
functions = {
    "clamp": lambda a, b: a.clamp(-1, 0.5) * b,
    "clamp by tensor": lambda a, b: torch.clamp(a, min=-b, max=b),
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "masked_fill": lambda a, b: (a * b).masked_fill((a > 0) & ~(b < 0.4), 2.0),
    "atan2": torch.atan2,
    "lerp": lambda a, b: torch.lerp(a, b, b),
    "logaddexp": torch.logaddexp,
    "remainder": lambda a, b: a % 0.8 + a.sign() * b.rsqrt(),
    "special": lambda a, b: a.erf() * b.log1p() + a.expm1() * b.reciprocal().square(),
}
for name, f in functions.items():
    da, db = grad(lambda a, b: f(a, b).sum(), argnums=(0, 1))(a, b)
    print(name, "vmap", vmap(f)(a, b).tolist())
    print("  grad", da.tolist(), db.tolist(), "jvp", jvp(f, (a, b), (b, a))[1].tolist())

print("maximum shares ties", grad(lambda t: torch.maximum(t, b).sum())(b).tolist())
print("scalar against vector", vmap(torch.maximum, in_dims=(0, None))(a, b).tolist())
print(
    "any and all",
    vmap(lambda s: (b > s).any())(a).tolist(),
    vmap(lambda s: (b > s).all())(a).tolist(),
)
