"""Index with tensors, lists and masks while the data, the index or both are mapped."""
import torch
from torch.func import grad, jvp, vmap

x = torch.arange(12.0).reshape(3, 4) / 4 - 1
rows, cols = torch.tensor([2, 0, 2]), torch.tensor([1, -1, 1])
mask = torch.tensor([True, False, True])
selections = {
    "repeated rows": lambda t: t[rows],
    "pairs": lambda t: t[rows, cols],
    "grid": lambda t: t[rows[:, None], cols[:2]],
    "list after slice": lambda t: t[1:, [3, 0]],
    "mask": lambda t: t[mask, ::2],
    "separated": lambda t: t.view(3, 2, 2)[rows, :, torch.tensor([0, 1, 1])],
}
weights = torch.arange(1.0, 13.0).reshape(3, 4)
for name, pick in selections.items():

    def score(t):
        out = pick(t).flatten()
        return (out**2 * torch.arange(1, out.numel() + 1)).sum()

    print(
        name,
        tuple(pick(x).shape),
        "vmap",
        vmap(score, in_dims=2)(torch.stack([x, x + 1], 2)).tolist(),
    )
    print(
        "  grad rows", grad(score)(x).sum(1).tolist(), "jvp", jvp(score, (x,), (weights,))[1].item()
    )

print("mapped index", vmap(lambda i: x[i])(rows).tolist())
print("mapped both", vmap(lambda r, i: r[i])(x, torch.tensor([[0, 3], [1, 1], [2, 0]])).tolist())
print(
    "per-index grad",
    vmap(grad(lambda t, i: t[i].exp().sum()), in_dims=(None, 0))(
        x[0], torch.tensor([[1, 1], [0, 3]])
    ).tolist(),
)
print("data mask under grad", grad(lambda t: (t[t > 0.6] ** 2).sum())(x).tolist())
try:
    vmap(lambda r: r[r > 0])(x)
except Exception as e:
    print("data mask under vmap", type(e).__name__)
