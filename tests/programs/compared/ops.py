"""The ops on tensors in general."""
from _expressions import examine_all
from _values import draw

UNARY = """abs acos acosh asin asinh atan atanh ceil cos cosh deg2rad erf erfc exp exp2 expm1 floor
    frac isfinite isinf isnan isneginf isposinf log log10 log1p log2 logical_not neg rad2deg
    reciprocal relu round rsqrt sigmoid sign sin sinh sqrt square tan tanh trunc nan_to_num clone
    detach t ravel flatten squeeze sum mean prod amax amin max min argmax argmin all any std var
    norm count_nonzero argsort sort trace diag diag_embed diagonal tril triu diff unbind
    bitwise_not zeros_like ones_like""".split()
BINARY = """add sub rsub mul div pow atan2 hypot logaddexp floor_divide remainder fmod eq ne lt le
    gt ge logical_and logical_or logical_xor maximum minimum max min clamp_min clamp_max isclose
    bitwise_and bitwise_or bitwise_xor""".split()
ALONG = """sum mean prod amax amin max min argmax argmin all any std var var_mean std_mean logsumexp
    cumsum cumprod softmax log_softmax sort argsort squeeze unsqueeze unbind
    count_nonzero""".split()

EXPRESSIONS = [
    *(f"torch.{op}({a})" for op in UNARY for a in "x p z s e i".split()),
    *(f"torch.{op}({a})" for op in BINARY
      for a in ["x, y", "p, v", "z, z.flip(1)", "s, x", "i, i + 1"]),
    *(f"torch.{op}({a})" for op in ALONG
      for a in ["c, 1", "z, -1", "s, 0", "e, 0", "e, 1", "x, 2"]),
    *(form.format(a=a, op=op) for op in "+ - * / // % ** < ==".split() for a in "pi"
      for form in ["{a} {op} 2", "2.5 {op} ({a} + 1)"]),
    """w.amax(1); w.argmax(1); w.sort(1); w.nan_to_num(1, 2, 3); w.isfinite(); w.clamp(0, 1)
    w.relu(); w.maximum(x); w.logsumexp(0); w.softmax(0); w.sign(); w.isclose(w, equal_nan=True)
    x.add(y, alpha=2); x.sub(1, alpha=3); x.addcmul(y, v, value=2); x.addcdiv(y, p); x.lerp(y, 0.3)
    x.div(p, rounding_mode='floor'); x.div(p, rounding_mode='trunc'); x.round(decimals=1); +x; -x
    x.clamp(-0.5, 0.5); z.clamp(min=0); z.clamp(max=0); x.clamp(v, p); x.clip(max=s); x.clamp()
    z.clamp(z.flip(1))
    z.clamp(0, 0); z.clamp(1, -1); z ** 0.5; z ** 0; 0 ** p; z ** z; abs(z); z.norm(dim=0)
    torch.where(m, x, v); torch.where(m, x, 0); torch.where(m, 1, 2.5); torch.where(i, x, y)
    x.where(m, y); x.masked_fill(m, s); x.masked_fill(m, -torch.inf); v.masked_fill(m, 1)
    m + m; m * x; m - m; ~m; m & (x > 0); m | True; m.sum(); m.mean(); m.cumsum(0); -m; m / 2
    x + v.float(); x.float() + s; x.float() + v; i + s; i.int() + 1; i.int() * i; i.int() / 2
    x.long(); x.int(); x.bool(); x.float(); i.double(); x.to(torch.float32); x.to(i); x.type_as(m)
    x + x.t(); x @ y; x @ y.T; x @ v; v @ v; v @ c; c.mT @ v; x @ c; c.mT @ x.T; x.float() @ v
    i @ i.T; e @ v; e.T @ e; s @ v; x.mm(y.T); x.mv(v); v.dot(v); c.bmm(c.mT); v.outer(v); x.dot(y)
    F.linear(x, y); F.linear(x, y, v[:2]); F.linear(v, v); F.relu(x); F.softmax(x, dim=1)
    c.sum((0, 2), keepdim=True); c.mean([-1, 0]); c.amax((1, 2)); c.sum((1, 1)); c.sum(axis=1)
    x.sum(dtype=torch.float32); i.sum(1, dtype=torch.float64); c.max(1, keepdim=True)
    c.var(1, unbiased=False); c.std((0, 1), correction=2); c.var(False); c.var(dim=2, keepdim=True)
    x.norm(1); x.norm(3, 1); x.norm(p=torch.inf); x.norm('fro'); z.norm(0); z.norm(0.5); z.norm(1.5)
    torch.linalg.norm(x); torch.linalg.norm(v, 1); torch.linalg.norm(x, dim=1, keepdim=True)
    torch.linalg.vector_norm(c, 3, (0, 1)); c.sum_to_size(3, 1); c.topk(2); c.topk(1, 0, False)
    c.topk(5); x.sort(0, True); z.sort(stable=True); x.argsort(descending=True); c.diff(2, 1)
    x.softmax(1, dtype=torch.float32); x.log_softmax(0, torch.float32); i.cumsum(1, dtype=x.dtype)
    c.reshape(4, -1); c.reshape(5, -1); c.view(6, 4); c.mT.view(-1); c.mT.reshape(-1); s.view(1)
    c.mT.contiguous().view(-1); c.flatten(1); c.unflatten(2, (2, -1)); c.permute(2, 0, 1)
    c.permute(0, 0, 1); c.transpose(0, -1); c.movedim(0, 2); c.movedim((0, 1), (2, 0)); c.t()
    v.expand(2, -1); v.expand(2, 2); v.expand_as(x); c.reshape_as(c.mT); v.broadcast_to((2, 3))
    torch.broadcast_tensors(v, x); x.repeat(2, 1, 2); x.tile((2,)); x.repeat_interleave(2, 1)
    x.repeat_interleave(2); c.flip(0, 2); c.roll(1, 2); x.roll(-4); x[:, :1, None].squeeze((1, 2))
    c.narrow(2, 1, 2); c.narrow(2, 3, 2); c.select(1, -1); c.select(1, 3); c.diagonal(1, 1, 2)
    x.tril(-1); c.triu(1); v.diag(1); x.diag_embed(-1); c.chunk(3, 2); c.split(2, 1)
    c.split([1, 3], -1); c.split([1, 1], -1); x.select_scatter(v, 0, 1); list(x); reversed(x)
    x.slice_scatter(y[:, :2], 1, 0, 3, 2); x.diagonal_scatter(v[:2], 1)
    torch.cat([x, y]); torch.cat((x, i), -1); torch.cat([x, e]); torch.cat([x, v]);
    torch.cat([s, s]); torch.cat([]); torch.stack([x, y], 2); torch.stack([x, v])
    torch.hstack([x, y])
    torch.vstack([x, v]); torch.column_stack([v, x.T]); torch.concatenate([x, y], axis=1)
    c[1]; c[-1, 1:]; c[..., ::2]; c[:, None, 0]; c[2]; c[0, 0, 0, 0]; c[..., ::-1]; c[True]; s[None]
    s[0]; s[...]; c[5:]; c[[1, 0, 1]]; c[:, [2, -1]]; c[[0, 1], :, [1, 3]]; c[:, i]; c[:, i, i]
    c[0, :, [1, 2]]; c[:, i[0], 1]; x[i]; x[m]; c[m]; c[:, m[0]]; x[m.T]; x[p]; x[[]]; v[i[0, 0]]
    c[[[0], [1]], [0, 2]]; c[None, ..., i[1]]; x[range(2), i[:, 0]]; v[i.int()]; x['a']; x[1.5]
    x.gather(1, i); x.gather(0, i); x.index_select(1, i[0]); x.take(i); x.take_along_dim(i, 1)
    x.scatter(1, x.argsort(), y); x.scatter(1, i, 2.0); x.scatter_add(1, i, y); x.masked_select(m)
    x.index_add(1, i[0], y, alpha=2); x.index_copy(1, v.argsort(), y); x.index_fill(1, i[0], -1)
    m.nonzero(); x.new_zeros(2); x.new_ones((1, 2)); x.new_full((2,), 3); torch.full_like(i, 2.7)
    torch.zeros(2, 3); torch.ones((2,), dtype=torch.int32); torch.full((2,), 7); torch.zeros(-1)
    torch.full([], True); torch.eye(2, 3); torch.arange(4); torch.arange(1, 2, 0.25)
    torch.arange(5, 0, -2); torch.arange(3, 0); torch.linspace(-1, 1, 5); torch.linspace(0, 1, 1)
    torch.scalar_tensor(3); torch.zeros(()); torch.zeros(size=(2,)); torch.ones(x.shape[1:])
    torch.tensor([[1, 2.5]]); torch.tensor([True, 2]); torch.tensor([]); torch.tensor([[], []])
    torch.tensor([[1], [2, 3]]); torch.tensor(range(3)); torch.tensor([s, 2]); torch.tensor(None)
    torch.tensor(2 ** 40, dtype=torch.float64); torch.tensor([1.7], dtype=torch.int64)
    torch.tensor([0.1], dtype=torch.float64); torch.as_tensor(x); torch.tensor([v, v])
    """,
]

# PyTorch lacks these derivatives and this batching rule, and the engine has them.
BEYOND_PYTORCH = r"(grad|jvp) .*(floor_divide|//|2.5 %)|vmap torch.column_stack"
# Of a reduction over nothing, the tangent is 0 in one and NaN in the other.
UNDEFINED = r"jvp torch.(var|var_mean|logsumexp)\(e(, 0)?\)"

examine_all(EXPRESSIONS, draw, f"{BEYOND_PYTORCH}|{UNDEFINED}")
