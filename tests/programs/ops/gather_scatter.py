"""Move values by index with gather, scatter, index_select, index_add and index_put."""
import torch
from torch.func import grad, jvp, vmap

x = torch.tensor([[0.5, -1.0, 2.0], [1.5, 0.25, -0.75]])
index = torch.tensor([[2, 0], [1, 2]])
moves = {
    "gather": lambda t, i: t.gather(1, i),
    "scatter": lambda t, i: t.scatter(1, i, t[:, :2] * 3),
    "scatter value": lambda t, i: t.scatter(1, i[:, :1], 4.0),
    "scatter_add": lambda t, i: t.scatter_add(1, i // 2, t[:, 1:] ** 2),
    "index_select": lambda t, i: t.index_select(1, i.flatten()),
    "index_add": lambda t, i: t.index_add(1, i[:, 1], t[:, :2] * 2),
    "index_put": lambda t, i: t.index_put((torch.tensor([0, 1]), i[0]), t[0, :2].exp()),
    "index_put accumulate": lambda t, i: t.index_put(
        (torch.tensor([1, 1]), i[0] * 0), t[0, 1:], accumulate=True
    ),
}
indices = torch.stack([index, 2 - index])
for name, move in moves.items():

    def score(t, i):
        out = move(t, i).flatten()
        return (out**2).dot(torch.linspace(1, 2, out.numel()))

    print(name, "grad", grad(score)(x, index).tolist())
    print("  jvp", jvp(lambda t: score(t, index), (x,), (x.cos(),))[1].item())
    print(
        "  mapped data", vmap(score, in_dims=(1, None))(torch.stack([x, x + 1], 1), index).tolist()
    )
    print("  mapped index", vmap(score, in_dims=(None, 0))(x, indices).tolist())
    print("  mapped both", vmap(score)(torch.stack([x, x + 1]), indices).tolist())
