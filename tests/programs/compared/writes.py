"""Writes in place, functionalize, shared memory and the meta device."""
import copy  # noqa: F401

import numpy as np  # noqa: F401
import torch  # noqa: F401
import torch.nn.functional as F  # noqa: F401
from _cases import examine_cases
from torch._C import _functorch as ft  # noqa: F401

BEFORE_EACH = """
torch.manual_seed(0)
v, m, c, i = torch.randn(3), torch.randn(2, 3), torch.randn(2, 3, 4), torch.tensor([2, 0])
w = v.clone().requires_grad_()
"""


def put(tensor, key, value):
    tensor[key] = value
    return tensor


def layout(tensor):
    return tuple(tensor.shape), tensor.stride(), tensor.storage_offset()


CASES = """
m[0] = 1; m[:, 1:] = v[:2]; m[..., None, 0] = torch.ones(1, 1, 2, 1); m
m[0] = [1, 2, 3]; m
m[0] = torch.ones(2); m
m[0] = torch.tensor([1, 2, 3]); m
m[:, i] = 5; m[m > 1] = -1; m
m[:, i] = torch.ones(2, 2, dtype=torch.float64); m
c[[0, 1], :, [1, 3]] = m; c
c[torch.tensor(0), :, [0, 1]] = m.T; c
c[torch.tensor(1), :, [0, 1]], m[[[0, 1], [1, 0]]], v[np.array(1)], v[np.array([1, 0])]
m[True] = 0; v[False] = 0; m, v
m[m > 0] *= 2; m[i[1]] += 1; m
m[5] = 0; m
m.index_put_((i[1:], i), v[:2], accumulate=True)
v[i[0]].zero_(); v
v[i].zero_(); v
i += 1.5; i
i /= 2; i
i //= 2; i %= 2; i **= 2; i |= 4; i
b = v > 0; b &= v < 1; b ^= True; b
v += m; v
v += v.double(); v
v.expand(2, 3).add_(1)
v.expand(2, 3).fill_(1); v
v[1:].add_(v[:-1])
v[1:] = v[:-1]; v
s = torch.eye(3); s.add_(s.T)
v.add_(v).mul_(v).copy_(v)
v.copy_(m)
i.copy_(v[:2] * 3)
v.eq_(v), m.lt_(0)
m.clamp_(max=0).abs_().cumsum_(1).triu_().lerp_(v, 0.5).masked_fill_(v > 0, 2)
m.scatter_(1, i[:, None], 9.0).scatter_add_(1, i[None], m.clone()).index_fill_(0, i[1:], 3)
m.uniform_(-1, 1), c.mT.normal_(2, 3), v.bernoulli_(0.5), i.random_(9)
v.exponential_()
F.relu(m, inplace=True) is m, F.leaky_relu_(v), torch.sigmoid_(c) is c, m
i.int().fill_(2 ** 40)
i.int().clamp(max=2 ** 32)
i.fill_(torch.nan)
v.masked_fill_(v > 0, -1e300)
i << 2, i >> 1, torch.arange(2 ** 60 + 1, 2 ** 60 + 3), m[:1, :1].squeeze(()), m.nbytes
vmap(lambda r: r.histc(4))(c), c.histc(3, -1, 1), v[:1].histc(3)
m[1].untyped_storage().data_ptr() == m.data_ptr(), torch.LongTensor([1]), torch.DoubleTensor(0)
torch.testing.assert_close({'a': v, 'b': [1.0]}, {'a': v + 1e-7, 'b': [1.0]})
torch.testing.assert_close(v, v + 1e-3)
torch.testing.assert_close(v, v.double())
torch.testing.assert_close(v, v[None], rtol=1, atol=1)
m.fill_diagonal_(7), m._version
torch.add(v, 1, out=m[0]), torch.mm(m, m.T, out=torch.empty(0)), m
tuple(torch.max(m, 1, out=(torch.empty(2), i))), i
torch.sin(w, out=v)
torch.sin(v, out=i)
layout(m.t_()), layout(v.unsqueeze_(0)), layout(c.transpose_(0, 2).squeeze_())
layout(m.resize_(2, 2)), m
layout(m.resize_(3, 3)), m[:2]
layout(c.as_strided_((2, 2), (1, 5), 3)), c
c[1].as_strided((2, 2), (3, 1), 2), m.T.as_strided((3,), (2,)), c.unfold(2, 2, 2), c.unfold(1, 2, 1)
m.as_strided((3, 3), (3, 1))
[layout(t) for t in (m.T.clone(), m.T.double(), torch.zeros_like(m.T), m.T.contiguous(), m.T * 2)]
torch.rand_like(m.T), torch.randn_like(c.mT), torch.rand(1)
c[None].contiguous(memory_format=torch.channels_last).stride()
m.T.clone(memory_format=torch.contiguous_format).stride()

vmap(lambda r, k: put(r.clone(), k, 0.5))(m, i), vmap(lambda r, k: r[k])(m, i - 1)
vmap(lambda r: put(torch.zeros(3), 0, r[0]))(m)
vmap(lambda k: put(v.clone(), k[None], 1.0))(i)
vmap(lambda r: r.new_zeros(3).index_add_(0, i, r[:2]))(m)
vmap(lambda r: r.fill_(r.sum()), in_dims=1)(m), m
vmap(lambda r: r.mul_(r.double()))(v), v
vmap(lambda r: r.unsqueeze_(0).shape[0] + r)(m.clone())
vmap(lambda r: r.as_strided((2, 2), (1, 1)))(m), vmap(lambda r: r.unfold(0, 2, 1), in_dims=1)(m)
vmap(lambda r: torch.empty(2).uniform_(), randomness='different')(m)
vmap(lambda r: r.normal_(), randomness='same')(m)
vmap(lambda r: r.add_(1))(v.expand(2, 3))
vmap(lambda r: r.add_(1))(w)
vmap(lambda r: r.data)(m)
vmap(lambda r: r.data_ptr())(m)
grad(lambda x: x.numpy().sum())(v)
grad(lambda x: copy.deepcopy(x).sum())(v)
grad(lambda x: (x.data * x).sum())(v)
grad(lambda x: (y := x.clone()).mul_(y).sum())(v)
grad(lambda x: x.relu().add_(1).sum())(v)
grad(lambda x: x.clone().relu_().add_(1).sum())(v)
grad(lambda x: x.clone().sin_().add_(1).sum())(v)
grad(lambda x: x.clone().unbind()[0].add_(1))(v)
grad(lambda x: x.clone().eq_(0).sum() + x.sum())(v)
grad(lambda x: v[:2].add_(1).sum() + x.sum())(v)
grad(lambda x: v.detach().add_(1).sum() + x.sum())(v)
grad(lambda x: v.clone().add_(x).sum())(v)
grad(lambda x: x.detach().add_(1).sum() * x.sum())(v), v
grad(lambda x: put(torch.zeros(3), i, x[:2]).square().sum())(v)
grad(lambda x: x.clone().t_()[0].sum())(m)
grad(lambda x: x.as_strided((2, 2), (1, 1)).square().sum())(v)
jvp(lambda x: x.mul_(x.sin()), (v,), (m[0].clone(),)), v

functionalize(lambda x: x.add_(1))(v) is v, v
functionalize(lambda x: x.t_().add_(1))(m), layout(m), m
functionalize(lambda x: x.resize_(2).add_(1))(v), layout(v), v
functionalize(lambda x: x.resize_(5).fill_(1))(v), layout(v), v
functionalize(lambda x: x.as_strided_((2,), (2,)).mul_(2))(v), v
functionalize(lambda x: x.add_(1).t_().mul_(2))(n := c[0, :, :3].clone()), layout(n), n
functionalize(lambda x: x.unsqueeze_(0).add_(1))(v), layout(v), v
functionalize(lambda x: x.as_strided_((2,), (2,)).mul_(2))(v), layout(v)
functionalize(lambda x: repr(x))(v)
functionalize(lambda x: (torch._sync(x), torch._is_functional_tensor(x)))(v)
jvp(lambda x: ((y := x * x).expand(2, 3)[:, :2].fill_(3), y)[1], (v,), (m[0],))
torch.zero_(v), torch.allclose(input=m, other=m), m.T.double(memory_format=torch.contiguous_format)
functionalize(lambda x: x.clone().resize_(2, 2).zero_())(v)
functionalize(lambda x, y: x.add_(1) + y)(v, v), v
functionalize(lambda x: v.add_(x))(m[0])
functionalize(lambda x: v.add_(1) + x)(m[0]), v
functionalize(lambda x: [ft.maybe_get_level(t) for t in (x, v, v + 1, torch.ones(1), x + v)])(m)
functionalize(lambda x: x.T.view(-1))(m)
functionalize(lambda x: (x.T.reshape(-1).zero_(), x.reshape(-1)[0].zero_(), x)[2])(m)
functionalize(lambda x: (x.detach().zero_(), x + 0, 'text'))(v)
functionalize(lambda x: (y := x[1:], x.add_(1), y.sum().item())[2])(v)
functionalize(lambda x: x.sum(), remove='mutations_and_views')(w).grad_fn is None
functionalize(lambda x: x.add_(1))(w)
functionalize(lambda x: put(x, x > 0, 0).normal_())(v)

a = np.arange(6.0).reshape(2, 3); t = torch.from_numpy(a.T); t[0] = 9; a[1, 1] = 7; t, a.tolist()
a = m[:, 1:].numpy(); a[0, 0] = 5; m[1, 2] = 6; m, a.tolist(), a.strides
torch.from_numpy(np.arange(3)[::-1])
a = np.zeros(2); torch.as_tensor(a).add_(1); torch.tensor(a).add_(1); a.tolist()
np.asarray(v)[0] = 9; v, np.sin(v), np.array(i > 0).tolist()
w.numpy()
w.numpy(force=True).tolist()
np.from_dlpack(m.T).tolist(), torch.from_dlpack(np.ones(2)), torch.from_dlpack(v).zero_(), v
torch.utils.dlpack.from_dlpack(torch.utils.dlpack.to_dlpack(m))

t = m.to('meta'); [(r.shape, r.device, r.dtype) for r in (t @ t.T, t.sum(0), t.tril(), t[0].long())]
repr(torch.empty(2, 3, device='meta', requires_grad=True))
m.to('meta') + m
m.to('meta').sum().item()
m.to('meta').to('cpu')
torch.zeros_like(v.to('meta'), device='cpu'), v.new_ones(1, device='meta').is_meta
torch.Tensor([1, 2]), torch.Tensor(2, 0).shape, v.new_tensor([1]), v.type(), v.type(torch.int64)
"""

examine_cases(CASES, globals(), BEFORE_EACH)
