"""Grids, splits, and writes through indices."""
from _expressions import examine_all
from _values import draw

EXPRESSIONS = [
    *(f"torch.{op}({a})" for a in "s v x c e".split()
      for op in "atleast_1d atleast_2d atleast_3d fliplr flipud rot90 diagflat block_diag".split()),
    *(f"{a}.scatter_reduce(1, i // 2, {b}, '{how}', include_self={own})"
      for how in "sum prod mean amax amin".split() for own in (True, False)
      for a, b in [("x", "y"), ("i", "(i - 5)"), ("(z + 5)", "z")]),
    """torch.atleast_2d(s, v); torch.atleast_1d([s]); torch.dstack([x, y]); torch.dstack([v, v])
    c.rot90(2, (1, 2)); c.rot90(-1, (2, 0)); x.rot90(4); x.rot90(1, (0, -2)); v.diagflat(-1)
    torch.block_diag(x, v, s, i); torch.block_diag(e, x)
    torch.meshgrid(v, x[0, :2], indexing='ij'); torch.meshgrid([v, s, x[0, :2]], indexing='xy')
    torch.meshgrid(v, indexing='xy'); torch.meshgrid(x, v); torch.meshgrid(v, i[0])
    torch.meshgrid(v, indexing='ji'); torch.cartesian_prod(v, x[0, :2]); torch.cartesian_prod(v)
    torch.tril_indices(3, 4, 1); torch.triu_indices(3, 2, dtype=torch.int32)
    c.tensor_split(3, 2); c.tensor_split([1, -1], -1); v.tensor_split(5); v.tensor_split(0)
    s.tensor_split(1); v.tensor_split(torch.tensor([2, 1])); v.tensor_split(torch.tensor(2))
    torch.tensor_split(v, sections=2); c.hsplit(3); c.hsplit(2); v.hsplit([1]); c.vsplit(2)
    v.vsplit(1); c.dsplit([1, 3]); x.dsplit(1); c.split_with_sizes([1, 3], 2)
    torch.split(v, split_size_or_sections=2); e.split(0); e.chunk(2); v.split(0)
    e.unflatten(1, (-1, 3)); e.unflatten(1, (2, 2)); x.unflatten(0, ())
    x.swapaxes(axis0=0, axis1=1); x.repeat_interleave(i[0], 1); x.repeat_interleave(i.flatten())
    x.repeat_interleave(i[0, :1] + 2, dim=0); x.repeat_interleave(i[0], 0)
    v.repeat_interleave(-1 - i[0]); torch.repeat_interleave(i[1])
    v.repeat_interleave(2, output_size=6); v.repeat_interleave(2, output_size=5)
    s.repeat_interleave(2); s.roll(1); e.roll(1, 0); s.repeat(2); s.tile(()); s.flip(0)
    e.repeat(2, 0); s.movedim(0, 0); s.chunk(1); m.argwhere(); z.argwhere(); s.argwhere()
    m.nonzero(as_tuple=True); torch.where(m); torch.where(s); x[torch.where(m)]
    x.index_put((i[0] % 2,), v); x.index_put([m], s); x.index_put((m,), v)
    x.index_put((m,), v[:2]); x.index_put((i[0] % 2, i[1]), v, accumulate=True)
    x.index_put((m,), s, True); x.index_put((m[:, 0],), v); x.index_put((i[0, :1] * 0,), i[0])
    x.index_put((i[0] + 5,), s); x.index_put((i[0] * 0 - 1,), s, True)
    c.index_put((m,), c[0, 0]); x.index_put((x > 0,), s); x.index_put((m.T,), s)
    e.index_put((i[0, :0],), v); x.masked_scatter(m, c); x.masked_scatter(m[0], y)
    v.masked_scatter(m, y); x.masked_scatter(m, v[:2]); x.masked_scatter(m, i)
    x.masked_scatter(i, y); e.masked_scatter(m[0], e); s.masked_scatter(m[0, 0], v)
    x.scatter_reduce(1, i, y, 'all'); x.scatter_reduce(0, i, y, 'prod')
    x.scatter_reduce(1, i, w, 'amax'); x.scatter_reduce(1, i[:1, :2], y[:1, :2], 'mean')
    x.scatter_reduce(1, i, i, 'sum'); m.scatter_reduce(1, i, ~m, 'amax')
    x.index_reduce(1, i[0], y, 'amin'); x.index_reduce(1, i[0], y, 'mean', include_self=False)
    i.scatter(1, i, 3, reduce='multiply'); i.scatter(1, i, i, reduce='add')
    x.scatter(1, i, value=2); x.gather(1, i, sparse_grad=False); x.take_along_dim(i)
    x.take_along_dim(-i, 1); x.take(m); x.take(-i); x.take(i + 6); x.index_add(0, i[0] % 2, y.T)
    v.index_add(0, i[0] + 3, v); v.index_select(0, i[0] + 3); x.index_fill(1, -i[0], s)
    x.index_copy(1, i[0] + 3, y); s.index_select(0, i[0, :1] * 0); s.index_add(0, i[0, 0] * 0, s)
    v.index_copy(0, i[0, 0], s); x.gather(1, i[:, :0]); x.scatter(1, i[:0], y)
    x.scatter_add(1, i[:, :2], y); x.gather(1, -1 - i); torch.logspace(0, 2, 3)
    torch.logspace(1, -1, 4, base=2, dtype=torch.float64); torch.logspace(0, 1, 0)
    torch.logspace(0, 2, 3, dtype=torch.int64); torch.linspace(0, 5, 3, dtype=torch.int64)
    torch.linspace(i[0, 0], 5, 2); torch.zeros(torch.broadcast_shapes((2, 1), 3, ()))
    torch.broadcast_shapes((2,), (3,)); torch.zeros(1, dtype=torch.result_type(i, 1.5))
    torch.zeros(1, dtype=torch.result_type(i.int(), i[0, 0]))
    torch.tensor([torch.can_cast(x.dtype, i.dtype), torch.can_cast(i.dtype, torch.int32)])
    x.scatter(1, i, s); torch.hstack([x, torch.tensor([])])""",
]

# PyTorch refuses these.
BEYOND_PYTORCH = (r"\w+ v.tensor_split\(torch|jvp x.index_reduce|grad x.index_fill"
                  r"|vmap (s.flip|v.index_copy|x.index_put\(\(x >)")
# Its tangent of a scattered product is zero, and it rolls a batch of 0-d tensors across the lanes.
WRONG_IN_PYTORCH = r"jvp .*'prod'|vmap s.roll"
# It loops over the lanes, which works if each has as many elements that are not zero.
LOOPED = r"vmap .*argwhere"

examine_all(EXPRESSIONS, draw, f"{BEYOND_PYTORCH}|{WRONG_IN_PYTORCH}|{LOOPED}")
