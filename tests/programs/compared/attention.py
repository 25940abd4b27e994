"""Attention, alone and under transforms.

PyTorch runs flex_attention under none, so there the formula stands in for it.
"""
import sys

import torch
import torch.nn.functional as F
from _cases import examine_cases
from torch.func import grad, hessian, jacfwd, jacrev, jvp, vmap
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention import flex_attention as flex

ON_ENGINE = "_husk" in sys.modules
B, H, L, S = 2, 4, 37, 45


def over_cells(function, *scores):
    for axis in reversed(range(4)):
        in_dims = tuple(0 if other == axis else None for other in range(4))
        function = vmap(function, (0,) * len(scores) + in_dims)
    return function(*scores, *map(torch.arange, (B, H, L, S)))


def attend(q, k, v, score_mod=None, mask_mod=None, block=16):
    if ON_ENGINE:
        mask = mask_mod and flex.create_block_mask(mask_mod, B, H, L, S, BLOCK_SIZE=block)
        out, aux = flex.flex_attention(q, k, v, score_mod, mask, enable_gqa=True,
                                       return_aux=flex.AuxRequest(lse=True))
        return out, aux.lse
    scores = q @ k.repeat_interleave(2, 1).mT / q.shape[-1] ** 0.5
    scores = over_cells(score_mod, scores) if score_mod else scores
    scores = scores.masked_fill(~over_cells(mask_mod), -torch.inf) if mask_mod else scores
    return scores.softmax(-1) @ v.repeat_interleave(2, 1), scores.logsumexp(-1)


def at(table, *indices):
    """`table[indices]`, which PyTorch's vmap reads as a number."""
    return table[indices] if ON_ENGINE else torch.ops.aten.index(table, list(indices))


def captured(function, *example):
    return make_fx(function)(*example) if ON_ENGINE else function


class Clipped(torch.autograd.Function):
    generate_vmap_rule = True
    forward = staticmethod(lambda x: x.clone())
    setup_context = staticmethod(lambda ctx, inputs, output: None)
    backward = staticmethod(lambda ctx, seed: 0.5 * seed)
    jvp = staticmethod(lambda ctx, tangent: 0.5 * tangent)


def in_place(s, i, j):
    bias = s * 0 + (i - j)
    alias = bias.view(())
    bias *= 0.1
    return s + alias.clamp_(min=-1)


def frozen(s):
    with torch.no_grad():
        gain = s.sigmoid()
    return s * gain


def frozen_row(t, h):
    with torch.no_grad():
        return at(t, h)


def doubled_through(view, s, grad_mode=True):
    s = s.clone()
    alias = view(s)
    with torch.set_grad_enabled(grad_mode):
        alias *= 2
    return s.sin()


def built(t):
    ramp = torch.arange(6.0)
    ramp /= 6
    ramp[::2] = torch.tensor([1.0, 2.0, 3.0]).neg_()
    return (ramp * t[0]).add_(1)


SCORE_MODS = """
s
s * t.sum().cos() + t.abs().mean()
s + at(t, h, (i - j).abs().clamp(max=5))
s * at(t.T, j % 6, h) + at(t[1], i // 7) - at(t.exp()[:, 2], -1 - h)
s * at(at(t, h), (s.detach().abs() * 2).long().clamp(max=5))
s + at(t[None, :, :1], b * 0, h)[0] * j / 9
s + (at(t, i % 4) * at(t, j % 4)).sum()
at(t, h, j % 6)
t[0, 0] * 2
F.softplus(s) + F.gelu(s) * F.silu(s * t[0, 1]) - F.leaky_relu(s) + F.logsigmoid(s)
torch.maximum(s * (i > 3), torch.zeros_like(s)) + s.new_full((), 2.5) ** s
torch.where((i & 1) == (j >> 1 & 1), s, s.float().square().double())
s * s.detach() + frozen(s) + at(torch.tensor([0.5, 1.5]), b) * s
Clipped.apply(s) * t[0, 0]
in_place(s, i, j)
30 * torch.tanh(s / 30 * t[0, 0]) + torch.tanh(s * 40) + torch.log1p(j * 1.0)
grad(torch.sin)(s * t[1, 1])
s * at(t, i % 4, (b + j - (i - h)) % 6) + (5 - i > j) * (i + j) / 9 + at(t[0], (2 * i - j) % 6)
s * at(frozen_row(t, h), j % 6)
doubled_through(lambda s: s[None][0], s)
doubled_through(torch.detach, s)
doubled_through(lambda s: s, s, grad_mode=False)
s * at(built(t), j % 6)
s * gain.item() * (2 if gain else 3) + at(ids, j) / ids.tolist()[-1]
"""
MASK_MODS = """
j <= i + 8
((i - j).abs() < 9 + h) | (j == b)
(at(ids, i) == at(ids, j)) | (at(t, h, j % 6) > 1)
(at(ids, torch.stack([i, j])).diff().squeeze() <= 0)
"""


def digest(*tensors):
    return [(tensor * torch.arange(tensor.numel()).view(tensor.shape).cos()).sum().item()
            for tensor in tensors]


def examine(label, loss):
    operands = q, k, v, table
    both = (0, 1, 2, 3)
    lanes = torch.stack([table, -table])
    leaves = [operand.clone().requires_grad_() for operand in operands]
    first = torch.autograd.grad(loss(*leaves), leaves, create_graph=True, materialize_grads=True)
    print(label, digest(*first), digest(*grad(loss, both)(*operands)))
    print(digest(*torch.autograd.grad(sum(each.square().sum() for each in first), leaves,
                                      materialize_grads=True)))
    print(digest(*vmap(grad(loss, both), (None, None, None, 0))(q, k, v, lanes)))
    print(digest(grad(lambda q: vmap(loss, (None, None, None, 0))(q, k, v, lanes).prod())(q)))
    print(digest(*jvp(grad(loss, both), operands, tuple(each.cos() for each in operands))[1]))
    print(digest(*captured(grad(loss, both), *operands)(-q, k, v, table * 0.9)))


def loss_with(score, mask):
    def loss(q, k, v, t):
        names = globals() | {"t": t}
        out, lse = attend(q, k, v, score and eval(f"lambda s, b, h, i, j: {score}", names),
                          mask and eval(f"lambda b, h, i, j: {mask}", names), block=(7, 16))
        return out.sin().sum() + lse.cos().sum()
    return loss


torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)
torch.manual_seed(0)
q, k, v = torch.randn(B, L, H, 5).transpose(1, 2), torch.randn(B, 2, S, 5), torch.randn(B, 2, S, 3)
table, ids, gain = torch.randn(H, 6), torch.arange(S) // 10, torch.tensor(0.7)
for score in SCORE_MODS.strip().splitlines():
    examine(score, loss_with(score, None))
for mask in MASK_MODS.strip().splitlines():
    examine(mask, loss_with("s * at(t, h, i % 6)", mask))


def gains(g):
    return attend(q * g[0], k, v, lambda s, b, h, i, j: s + g[1] * j / S)[0].square().sum()


print(digest(hessian(gains)(table[0, :2]), jacrev(jacrev(jacrev(gains)))(table[0, :2]),
             jacfwd(jacfwd(gains))(table[0, :2])))


def prepared(t):
    """Its table comes from composites, which a graph keeps whole."""
    def score_mod(s, b, h, i, j):
        return s * F.softplus(t[0, 0]) + at(F.glu(t), h, j % 3)

    return attend(q, k, v, score_mod)[0]


print(digest(captured(prepared, table)(-table)))
print(digest(captured(lambda t: torch.cond(t.sum() > 0, prepared, prepared, (t,)) if ON_ENGINE
                      else prepared(t), table)(-table)))

SDPA = """
sdpa(r(3, 2), r(4, 2), r(4, 1))
sdpa(r(2, 3, 2), r(4, 2), r(1, 4, 1), r(3, 4))
sdpa(r(2, 1, 2, 3, 2), r(3, 1, 4, 2), r(1, 2, 4, 1), r(3, 1, 1, 4) > 0)
sdpa(r(2, 2, 2, 3, 2), r(2, 2, 2, 4, 2), r(2, 2, 2, 4, 1), r(2, 1, 1, 3, 1))
sdpa(r(1, 4, 2, 2), r(1, 2, 3, 2), r(1, 1, 3, 2), enable_gqa=True, is_causal=True)
sdpa(r(1, 4, 2, 2), r(1, 2, 3, 2), r(1, 2, 3, 2))
sdpa(r(1, 3, 2, 2), r(1, 2, 3, 2), r(1, 2, 3, 2), enable_gqa=True)
sdpa(r(1, 300, 2), r(1, 140, 2), r(1, 140, 2), is_causal=True)[0, ::29]
sdpa(r(2, 2), r(3, 2), r(3, 2), r(5, 2, 3))
sdpa(r(2, 2), r(3, 2), r(3, 2), torch.tensor([[False]]))
sdpa(r(2, 2), r(0, 2), r(0, 2)), sdpa(r(0, 2), r(3, 2), r(3, 2)), sdpa(r(2, 2), r(3, 2), r(3, 0))
sdpa(r(2, 2), r(3, 2), r(3, 2), torch.tensor([[0, torch.nan, 0], [0, 0, -torch.inf]]))
sdpa(r(1, 2, 3, 2), r(1, 1, 3, 2), r(1, 1, 3, 2), r(3, 3) > -0.5, dropout_p=0.4, enable_gqa=True)
sdpa(r(3, 2), r(3, 2), r(3, 2), dropout_p=0.4, is_causal=True)
grad(lambda v: sdpa(r(2, 2), r(3, 2), v, torch.full((2, 3), -1e300)).square().sum())(r(3, 2))
grad(lambda m: sdpa(r(2, 2, 3, 2), r(2, 2, 4, 2), r(2, 2, 4, 2), m).sin().sum())(r(2, 1, 1, 4))
grad(lambda q: sdpa(q, r(0, 2), r(0, 2)).sum())(r(2, 2))
jvp(lambda q: sdpa(q, r(0, 2), r(0, 2)), (r(2, 2),), (r(2, 2),))
k = r(3, 2); jacrev(lambda q: sdpa(q, k, k, is_causal=True))(r(2, 2))
k = r(3, 2); vmap(vmap(lambda q, m: sdpa(q, k, k, m), (None, 0)), (0, None))(r(2, 1, 2), r(2, 1, 3))
g = captured(lambda x: sdpa(x, x, x, is_causal=True), torch.ones(3, 2)); g(r(200, 2))[::50]
x = r(3, 2); linearize(lambda x: sdpa(x, x, x, is_causal=True), x)[1](r(3, 2))
x = r(3, 2); functionalize(lambda x: sdpa(x, x, x).add_(x))(x)
sdpa(*[torch.empty(2, 3, 4, device="meta")] * 3, is_causal=True).shape
"""
with sdpa_kernel(SDPBackend.MATH):
    examine_cases(SDPA, globals() | {"sdpa": F.scaled_dot_product_attention, "r": torch.randn},
                  "torch.manual_seed(1)")

FLEX = """
m = create_block_mask(late, None, 2, 300, 260, "cpu"); m.shape, m.sparsity(), m.to_dense(), str(m)
m = create_block_mask(late, 1, 1, 70, 64, "cpu", (32, 16)); m.kv_num_blocks, m.kv_indices
m = create_block_mask(late, 1, 1, 70, 64, "cpu", (32, 16)); m.full_kv_indices, m.full_q_num_blocks
m = create_block_mask(late, 2, 2, 300, 260, "cpu")[1, :, 1:]; m.shape, m.q_indices, m.numel()
create_block_mask(noop_mask, 1, 1, 8, 8, "cpu", 4, separate_full_blocks=False).full_kv_indices
create_block_mask(and_masks(), 1, 1, 8, 8, "cpu", 4).full_kv_num_blocks
create_block_mask(or_masks(), 1, 1, 8, 8, "cpu", 4).to_dense()
create_block_mask(lambda s, b, h, i, j: s, 1, 1, 8, 8, "cpu")
create_mask(late, 1, 2, 2, 3, "cpu"), create_mask(lambda s, b, h, i, j: (s + j).log(), 1, 1, 1, 2)
m = BlockMask.from_kv_blocks(n, n[..., None] * torch.tensor([1, 0, 0]).int()); m.shape, m.to_dense()
flex_attention(x, x, x, block_mask=create_block_mask(late, 1, 1, 4, 4, "cpu"))
flex_attention(x, x, x, block_mask=create_block_mask(late, 1, 1, 3, 3, "cpu")[0])
flex_attention(x.expand(2, 2, 3, 2), x, x, block_mask=create_block_mask(late, 2, 1, 3, 3, "cpu"))
flex_attention(x, x, x, lambda s, b, h, i, j: s + x[0, 0, j + 1, 0])
flex_attention(x, x, x, lambda s, b, h, i, j: s + x[h, 0, 0, 0])
flex_attention(x, x, x, lambda s, b, h, i, j: s + i // j)
flex_attention(x, x, x, bumped)
flex_attention(x, x, x, block_mask=create_block_mask(late, 3, 4, 3, 3, "cpu"))
flex_attention(x, x, x, wide, create_block_mask(late, 3, 4, 3, 3, "cpu"))
y = x.view(1, 3, 2, 2).transpose(1, 2); flex_attention(y, y, y).transpose(1, 2).view(3, 4)
y = x.view(3, 2, 2, 1).permute(1, 2, 0, 3); flex_attention(y, y, y).permute(2, 0, 1, 3).view(-1)
y = x.view(3, 2, 2, 1).permute(1, 2, 0, 3); sdpa(y, y, y).permute(2, 0, 1, 3).view(-1)
y = x.view(1, 2, 3, 2).permute(0, 3, 2, 1); sdpa(y, y, y).view(-1)
flex_attention(x[0], x[0], x[0])
flex_attention(x, x.float(), x)
flex_attention(x, x[:, :1], x[:, :1])
flex_attention(x, x, x, return_lse=True, return_aux=AuxRequest())
"""


def bumped(score, b, h, i, j):
    score += j
    return score


examine_cases(FLEX, vars(flex) | {
    "torch": torch, "x": torch.randn(1, 2, 3, 2), "n": torch.tensor([[[1, 2]]]).int(),
    "late": lambda b, h, i, j: j <= i + 40 * h, "bumped": bumped,
    "wide": lambda s, b, h, i, j: torch.stack([s, s]).sum(),
    "sdpa": F.scaled_dot_product_attention})
