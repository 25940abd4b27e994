"""Sorting, top-k and extrema return indices and route derivatives to the chosen entries."""
import torch
from torch.func import grad, jvp, vmap

x = torch.tensor([[0.3, -1.2, 2.5, 0.9], [1.7, 0.4, -0.6, 3.1]])
tangent = torch.tensor([10.0, 20.0, 30.0, 40.0])
choices = {
    "sort": lambda t: t.sort(),
    "descending": lambda t: torch.sort(t, dim=0, descending=True),
    "topk": lambda t: t.topk(2),
    "bottom": lambda t: torch.topk(t, 2, largest=False),
    "max": lambda t: t.max(dim=0),
    "min": lambda t: t.min(dim=-1, keepdim=True),
}
for name, choose in choices.items():

    def score(t):
        values = choose(t).values.reshape(-1)
        return (values**2 * torch.arange(1, len(values) + 1)).sum()

    values, indices = vmap(lambda t: tuple(choose(t)), in_dims=1)(x.T)
    print(name, values.tolist(), indices.tolist())
    print(
        "  grad",
        grad(score)(x[0]).tolist(),
        "jvp",
        jvp(lambda t: choose(t).values, (x[1],), (tangent,))[1].tolist(),
    )

print(
    "argmax",
    vmap(torch.argmax)(x).tolist(),
    "argmin",
    vmap(lambda t: t.argmin(0), in_dims=1)(x).tolist(),
)
print(
    "flat argmax",
    vmap(torch.argmax)(x.view(2, 2, 2)).tolist(),
    "argsort",
    vmap(torch.argsort)(x).tolist(),
)
print("overall", vmap(grad(lambda t: t.max() - 2 * t.min()))(x).tolist())
print("amax shares ties", grad(torch.amax)(torch.tensor([2.0, 1.0, 2.0])).tolist())
print("stable", vmap(lambda t: t.sort(stable=True).indices)(torch.tensor([[1, 0, 1, 0]])).tolist())
