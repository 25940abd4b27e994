"""Contract tensors with einsum and the matrix product family."""
import torch
from torch.func import grad, jvp, vmap

torch.manual_seed(1)
a, b = torch.randn(2, 3, 3), torch.randn(3, 2)
da, db = torch.randn(2, 3, 3), torch.randn(3, 2)
products = {
    "batched": lambda a, b: torch.einsum("nij,jk->nki", a, b),
    "three operands": lambda a, b: torch.einsum("in,nij,jn->n", b, a, b),
    "trace": lambda a, b: torch.einsum("nii->n", a) * b[0],
    "ellipsis": lambda a, b: torch.einsum("...j,j->...", a, b[:, 0]),
    "implicit": lambda a, b: torch.einsum("kj,ji", a[0], b),
    "bmm": lambda a, b: torch.bmm(a, b.expand(2, 3, 2)),
    "broadcast matmul": lambda a, b: b[:, 1] @ a,
    "addmm": lambda a, b: torch.addmm(b[0], a[1], b, beta=0.5, alpha=2),
    "mv": lambda a, b: torch.mv(a[0].mm(a[1]), b[:, 0]),
    "tensordot": lambda a, b: torch.tensordot(a, b, dims=([0, 2], [1, 0])),
}
for name, product in products.items():

    def score(a, b):
        out = product(a, b).flatten()
        return out.dot(torch.arange(1.0, out.numel() + 1)) / out.numel()

    ga, gb = grad(score, argnums=(0, 1))(a, b)
    print(name, tuple(product(a, b).shape), "grad", (ga * da).sum().item(), gb[:, 0].tolist())
    print("  jvp", jvp(score, (a, b), (da, db))[1].item())
    print("  vmap left", vmap(score, in_dims=(3, None))(torch.stack([a, da], 3), b).tolist())
    print(
        "  vmap both",
        vmap(score, in_dims=(0, 1))(torch.stack([a, da]), torch.stack([db, b], 1)).tolist(),
    )
