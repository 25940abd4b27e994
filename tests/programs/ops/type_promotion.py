"""Result types for mixed tensors and Python scalars, and the types of their derivatives."""
import torch
from torch.func import grad, jvp, vmap

single = torch.tensor([[1.5, -2.5], [0.5, 4.0]])
double = single.double() / 3
whole = torch.tensor([[7, -7], [2, 5]])
flags = single > 1
mixes = {
    "int plus int": lambda s, d, w, f: w + 2,
    "int times float scalar": lambda s, d, w, f: w * 0.5,
    "true division": lambda s, d, w, f: w / 2,
    "floor division": lambda s, d, w, f: w // 2,
    "modulo": lambda s, d, w, f: w % 3,
    "scalar to int power": lambda s, d, w, f: 2 ** w.abs(),
    "int and single": lambda s, d, w, f: w * s,
    "single and double": lambda s, d, w, f: s + d,
    "single and double scalar tensor": lambda s, d, w, f: s
    * torch.tensor(2.0, dtype=torch.float64),
    "bool plus int": lambda s, d, w, f: f + 1,
    "bool sum": lambda s, d, w, f: f.sum(),
    "bool or": lambda s, d, w, f: f | (w < 0),
    "sine of int": lambda s, d, w, f: w.sin(),
    "where": lambda s, d, w, f: torch.where(f, w, 0.25),
    "cat": lambda s, d, w, f: torch.cat([w, d]),
    "truncate": lambda s, d, w, f: s.long(),
    "int32": lambda s, d, w, f: w.to(torch.int32) * 3,
}
for name, mix in mixes.items():
    out = vmap(mix)(single, double, whole, flags)
    print(name, out.dtype, out.tolist())

ds, dd = grad(lambda s, d: (s * d * whole * flags).sum(), argnums=(0, 1))(single, double)
print("grads", ds.dtype, ds.tolist(), dd.dtype, dd.tolist())
value, tangent = jvp(lambda s: (s.double() ** 2).float() + double, (single,), (torch.ones(2, 2),))
print("jvp", value.dtype, tangent.dtype, tangent.tolist())
print("through an integer cast", grad(lambda s: (s.long() * s).sum())(single).tolist())
for label, thunk in [
    ("mixed matmul", lambda: single @ double),
    ("float into int", lambda: whole.clone().mul_(0.5)),
]:
    try:
        thunk()
    except Exception as e:
        print(label, type(e).__name__)
