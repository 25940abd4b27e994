"""Products and linear algebra."""
import torch
from _expressions import examine_all

# a is [3, 3] and c is [2, 3, 3], both well conditioned. t is tall, [4, 3]; x is [3, 2], v is [3]
# and s is 0-d. The last row of r is zero, q has rank one, o is the identity, e is [0, 0], n is
# [3, 0], and f is float32. gram() makes a matrix positive-definite.
EQUATIONS = """'ij,jk', a, x; 'ij,jk->ki', a, x; 'ii', a; 'nii->in', c; 'Ba', x; 'ij->', a; 'ij', x
    '...ij,j->...i', c, v; 'i...,...', c, v; '...i->i', c; 'i , j -> j i', v, v; ',i', s, v
    'ia,nij,jb,j->nab', x, c, x, v; 'ij,ij->j', a, x[:, :1]; 'iii', c[:, :2, :2]; '', s
    'ij,jk', [a, x]; 'ij,kj', n, n; 'ij,j', i, i[0]; 'ij,j', i.int(), i[0].int(); 'i,i->i', v, f[0]
    a, [0, 1], x, [1, 30], [30, 0]; c, [..., 2, 2]; a, [52, 0]; 'ij,jk', x, x; 'ij', v; 'i,j', v
    'i', v, v; 'i->j', v; 'i->ii', v; 'i.', v; 'i1', a; '......', a; 'ii', x; 'i,i', v, f[0]; 'i'"""

EXPRESSIONS = [
    *(f"torch.einsum({arguments.strip()})"
      for arguments in EQUATIONS.replace("\n", ";").split(";")),
    *(f"la.{op}({a})" for op in "det slogdet inv svdvals pinv matrix_rank matrix_exp cond".split()
      for a in "a c f e v i".split() if a != "i" or op != "matrix_exp"),
    *(f"la.{op}({a}, {order})" for op in ["matrix_norm", "norm", "cond"] for a in "at"
      for order in "'fro' 'nuc' 1 -1 2 -2 inf -inf 3".split()),
    *(f"la.vector_norm({a}, {order})" for a in ["r", "s", "n"]
      for order in "0 1 2 3 0.5 inf".split()),
    """torch.tensordot(c, a); torch.tensordot(v, x, 0); torch.tensordot(c, x, ([1, 0], [0, 1]))
    torch.tensordot(a, x, torch.tensor([[1], [0]])); torch.tensordot(x, x, 1)
    a.inner(t); s.inner(v)
    torch.tensordot(v, v, 2); torch.tensordot(a, a, ([0, 0], [0, 1])); a.inner(x); v.vdot(v)
    a.kron(x); v.kron(x); s.kron(s); i.kron(i); a.cross(r, 1); x.cross(x + 1); la.cross(t, v[None])
    la.cross(x, x); la.cross(a, v); la.vecdot(t, v); la.vecdot(c, a, dim=0); la.diagonal(c)
    v.addmm(t, a, beta=0.5, alpha=2); w.addmm(a, a, beta=0); c.addmm(a, a); f.addmm(a, a)
    i.addmm(i, i, alpha=2); s.addmv(a, v); a.addr(v, v, beta=2); a.baddbmm(c, c, alpha=3)
    v.addbmm(c, c); la.multi_dot([v, a, x]); la.multi_dot([t, a, a, v]); la.multi_dot([a])
    la.multi_dot([a, v, a]); torch.chain_matmul(t, a, x); c.matrix_power(0); a.matrix_power(1)
    a.matrix_power(6); la.matrix_power(c, -3); i.matrix_power(2); t.matrix_power(2)
    (a * 3).matrix_exp(); r.matrix_exp()

    la.solve(a, v); la.solve(c, x); la.solve(c, c[:, 0]); la.solve(a, c); la.solve(c, v)
    la.solve(a, t, left=False); la.solve(a, t); la.solve(r, v); la.solve(a, f); la.solve(a, n)
    la.solve_ex(a, v); la.inv_ex(c); la.inv_ex(r).info; la.inv_ex(r, check_errors=True); a.inverse()
    la.inv(r); la.inv(t); la.inv(w).isnan(); la.solve_triangular(a, x, upper=True)
    la.solve_triangular(c, t, upper=False, left=False); la.solve_triangular(a, v, upper=True)
    la.solve_triangular(a, c, upper=False, unitriangular=True); x.triangular_solve(c).solution
    x.triangular_solve(a, False, True)[0]; la.cholesky(gram(c)); la.cholesky(gram(f), upper=True)
    la.cholesky(a @ a.T + 0.1 * r); la.cholesky(-o); la.cholesky(w); la.cholesky(e)
    la.cholesky_ex(gram(a)); la.cholesky_ex(o - 2 * o[1].diag()).info
    x.cholesky_solve(a.tril()); torch.cholesky_solve(c, a.triu(), upper=True)
    a.tril().cholesky_inverse()

    r.det(); q.det(); (a * 0).det(); a.flip(0).det(); a.flip(0).slogdet(); gram(c).logdet()
    a.flip(0).logdet(); la.slogdet(r); w.det(); t.det()

    la.eigvalsh(gram(c)); la.eigvalsh(a); la.eigvalsh(a, 'U'); la.eigvalsh(o).square().sum()
    la.eigh(o).eigenvalues.exp().sum(); la.eigh(gram(c)).eigenvectors.square(); la.eigh(e)
    la.eigh(a, UPLO='U')[1].abs(); la.eigh(t); la.eigh(a, 'X'); la.svdvals(o).sum(); la.svdvals(w)
    squares(la.svd(c)); squares(la.svd(t, False)); squares(la.svd(t.T, full_matrices=False))
    squares(la.svd(t)); squares(la.svd(t.T)); la.svd(n); squares(t.svd()); t.svd(compute_uv=False)
    la.qr(t); la.qr(c); la.qr(t.T); la.qr(t, 'complete'); la.qr(t.detach(), 'r')
    la.qr(n, 'complete')
    la.qr(a, 'x'); la.pinv(t); la.pinv(t.T); la.pinv(q); la.pinv(o); la.pinv(a, 0.5); t.pinverse()
    la.pinv(a, atol=3); la.pinv(gram(a), hermitian=True); la.matrix_rank(q); la.matrix_rank(a, 3)
    la.matrix_rank(a, rtol=0.5, hermitian=True); la.lstsq(t, t[:, 0] ** 2).solution
    la.lstsq(t.T, x).solution; la.lstsq(t.detach(), t.detach() ** 2); la.lstsq(t, v)
    la.lstsq(t.detach(), t.detach() ** 2, driver='gelsd'); la.lstsq(c, c[:, 0]).solution
    la.lstsq(t.detach(), t.detach()[:, 0] ** 2, driver='gels')

    la.norm(c); la.norm(c, 2); la.norm(v, 'fro'); la.norm(c, dim=(0, 2), keepdim=True); la.norm(i)
    la.norm(c, 1, (2, 0), True); la.norm(c, 'nuc', (0, 1)); la.norm(f, dtype=torch.float64)
    la.norm(v, -inf); la.norm(a, dtype=torch.float32); la.vector_norm(c, -2, (0, 1), True)
    la.vector_norm(a * 0, 3); la.matrix_norm(c); la.matrix_norm(c, 2, keepdim=True)
    la.matrix_norm(v); la.matrix_norm(c, dim=(1, -2)); la.matrix_norm(n, 1)
    la.cond(r.detach(), 1)""",
]

la, inf = torch.linalg, torch.inf


def gram(root):
    return root @ root.mT + torch.eye(3)


def squares(factors):
    """The sign of a singular vector is arbitrary."""
    return [factor.square() for factor in factors]


def draw():
    def real(*shape):
        return torch.rand(shape, dtype=torch.float64) * 2 - 1

    heavy = torch.tensor([2.0, 4.0, 6.0]).diag()
    return {
        "a": real(3, 3) + heavy, "c": real(2, 3, 3) + heavy, "t": real(4, 3), "x": real(3, 2),
        "v": real(3), "s": real(), "r": real(3, 3) * torch.tensor([[1], [1], [0]]),
        "q": real(3).outer(torch.tensor([1.0, 2.0, 4.0])), "o": torch.eye(3).double(),
        "e": real(0, 0), "n": real(3, 0), "f": real(3, 3).float() + heavy,
    }, {"i": torch.randint(5, (3, 3)), "w": real(3, 3) * torch.nan}


def outcome(compute):
    try:
        return compute().tolist()
    except RuntimeError as error:
        return isinstance(error, la.LinAlgError)


def det_by_cross(m):
    return m[0].dot(la.cross(m[1], m[2]))


for rank in range(3):
    singular = torch.arange(1.0, 10).view(3, 3).double() * (torch.arange(3) < rank)
    # PyTorch's own second derivative of det is not to be trusted at a singular matrix.
    det = det_by_cross if "husk" not in torch.__version__ else la.det
    print("Hessian of det at rank", rank, "->", outcome(lambda: torch.func.hessian(det)(singular)))
    print("inverse at rank", rank, "->", outcome(singular.inverse))

# PyTorch refuses these, or gives what neither a loop nor its own gradient does.
examine_all(EXPRESSIONS, draw, skipped=r"vmap (w.addmm|torch.chain_matmul)|"
            r"jvp (r.det|.*[.](triangular_solve|cholesky_inverse)|a.flip.0..slogdet)")
