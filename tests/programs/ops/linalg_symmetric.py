"""Cholesky factors, triangular solves and eigenvalues of matrices built to be positive definite."""
import torch
from torch.func import grad, hessian, jvp, vmap

root = torch.tensor([[1.0, 0.5, -0.3], [0.2, 1.5, 0.4], [-0.6, 0.1, 2.2]], dtype=torch.float64)
direction = torch.arange(9, dtype=torch.float64).reshape(3, 3).cos()
rhs = torch.tensor([[1.0], [-1.0], [2.0]], dtype=torch.float64)


def gram(r):
    return r @ r.mT + 0.5 * torch.eye(3, dtype=r.dtype)


routines = {
    "cholesky": lambda r: torch.linalg.cholesky(gram(r))[2],
    "solve_triangular": lambda r: torch.linalg.solve_triangular(
        torch.linalg.cholesky(gram(r)), rhs, upper=False
    )[:, 0],
    "eigvalsh": lambda r: torch.linalg.eigvalsh(gram(r)),
    "eigh values": lambda r: torch.linalg.eigh(gram(r)).eigenvalues.log(),
    "logdet": lambda r: torch.logdet(gram(r)),
}
for name, routine in routines.items():
    print(
        name,
        "vmap",
        vmap(routine, in_dims=1)(torch.stack([root, root + direction / 2], 1)).tolist(),
    )
    print("  grad", grad(lambda r: (routine(r) ** 2).sum())(root).tolist())
    print("  jvp", jvp(routine, (root,), (direction,))[1].tolist())

print("whole factor", torch.linalg.cholesky(gram(root)).tolist())
print(
    "top eigenvalue curvature",
    hessian(lambda s: torch.linalg.eigvalsh(gram(root * s))[-1])(root[0]).tolist(),
)
try:
    torch.linalg.cholesky(-gram(root))
except RuntimeError as e:
    print("not positive definite", isinstance(e, torch.linalg.LinAlgError))
