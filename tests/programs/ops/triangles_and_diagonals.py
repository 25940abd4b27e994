"""Build and take apart matrices with tril, triu, diag, trace, outer and kron."""
import torch
from torch.func import grad, jvp, vmap

m = torch.arange(1.0, 10.0).reshape(3, 3) / 4
tangent = m.T.cos()
builders = {
    "tril": lambda t: t.tril(),
    "strict triu": lambda t: torch.triu(t[:2], diagonal=1),
    "diag of matrix": lambda t: torch.diag(t),
    "diag of vector": lambda t: torch.diag(t[0, :2], 1),
    "diagonal below": lambda t: t.diagonal(offset=-1),
    "diag_embed": lambda t: torch.diag_embed(t[:2, :2]),
    "trace": lambda t: torch.trace(t @ t),
    "outer": lambda t: torch.outer(t[0], t[1:, 2]),
    "kron": lambda t: torch.kron(t[:2, :1], t[1:, 1:]),
    "cross": lambda t: torch.linalg.cross(t[0], t[:, 1]),
}
for name, build in builders.items():

    def score(t):
        out = build(t).reshape(-1)
        return (out**2).dot(torch.linspace(1, 3, out.numel()))

    print(
        name,
        tuple(build(m).shape),
        "vmap",
        vmap(score, in_dims=1)(torch.stack([m, tangent], 1)).tolist(),
    )
    print("  grad", grad(score)(m).tolist(), "jvp", jvp(score, (m,), (tangent,))[1].item())
