"""Ops on jagged tensors, and what their results keep of the rows."""
import torch
import torch.nn.functional as F
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.nested import as_nested_tensor, nested_tensor, nested_tensor_from_jagged

torch.manual_seed(2)
rows = [torch.randn(n, 4) for n in (2, 1, 3)]
x = nested_tensor(rows, layout=torch.jagged)
dense = torch.randn(3, 4, 2)


def show(label, t):
    parts = t.unbind() if t.is_nested else [t]
    print(label, t.is_nested, [tuple(part.shape) for part in parts],
          [(part * torch.arange(part.numel()).view(part.shape).cos()).sum().item()
           for part in parts])


for label, f in {
    "gelu": F.gelu, "clamp": lambda t: t.clamp(-0.5, 0.5), "where": lambda t: t.where(t > 0, t * 2),
    "by row": lambda t: t * dense[:, None, :, 0], "in place": lambda t: t.clone().mul_(2).add_(t),
    "norm": lambda t: F.layer_norm(t, (4,)), "sum": lambda t: t.sum(), "last": lambda t: t.sum(-1),
    "mean": lambda t: t.mean(1), "kept": lambda t: t.sum(1, keepdim=True),
    "both": lambda t: t.sum((0, 1)), "amax": lambda t: t.amax(1), "argmin": lambda t: t.argmin(1),
    "max": lambda t: t.max(1)[0], "prod": lambda t: t.prod(1), "any": lambda t: (t > 1).any(1),
    "matmul": lambda t: t @ dense[0], "bmm": lambda t: t @ dense,
    "gram": lambda t: t.transpose(1, 2) @ t, "cat": lambda t: torch.cat([t, t * 2], -1),
    "stack": lambda t: torch.stack([t, -t], 2), "chunk": lambda t: t.chunk(2, -1)[1],
    "rows": lambda t: t.chunk(2, 0)[0], "view": lambda t: t.view(3, -1, 2, 2).flatten(2),
    "unsqueeze": lambda t: t.unsqueeze(-1).squeeze(-1), "select": lambda t: t[..., 1],
    "turned": lambda t: t.transpose(1, 2).contiguous(), "ones": torch.ones_like,
    "padded": lambda t: t.to_padded_tensor(0.5),
    "wider": lambda t: t.to_padded_tensor(1.0, (3, 5, 4)),
    "embedded": lambda t: F.embedding((t[..., 0] > 0).long(), dense[0]),
}.items():
    show(label, f(x))

for label, f in {"padded": lambda t: t.to_padded_tensor(0),
                 "gram": lambda t: t.transpose(1, 2) @ t, "row": lambda t: t[2]}.items():
    leaf = nested_tensor(rows, layout=torch.jagged, requires_grad=True)
    show("gradient of " + label, torch.autograd.grad(f(leaf).sin().sum(), leaf)[0])
sources = [row.clone().requires_grad_() for row in rows]
as_nested_tensor(sources, layout=torch.jagged).tanh().values().sum().backward()
show("history", sources[2].grad)

ragged = x.size(1)
print("kept", x.double().size(1) == ragged, x.to("meta").size(1) == ragged,
      x.transpose(1, 2).size(2) == ragged, x.numel(), x.stride()[1:], x.is_contiguous())
print("lengths", [(t._maybe_min_seqlen, t._maybe_max_seqlen)
                  for t in (x, x.unflatten(-1, (2, 2)).transpose(1, 2), x.sin().detach())])
bare = nested_tensor_from_jagged(x.values(), x.offsets())
print("bare", bare.size(1) == ragged, bare._maybe_max_seqlen, bare.to_padded_tensor(0).shape,
      bare._get_max_seqlen(), bare.sin()._maybe_max_seqlen, bare.__tensor_flatten__())

mode = FakeTensorMode(shape_env=ShapeEnv(), static_shapes=True)
fake, other = mode.from_tensor(x), mode.from_tensor(bare)
print("fakes", fake.size(1) == other.size(1), fake.offsets() is other.offsets(),
      (fake + other).size(1) == fake.size(1), type(fake.values()).__name__)

query, key = (nested_tensor([torch.randn(n, 2, 4) for n in lengths], layout=torch.jagged,
                            requires_grad=True) for lengths in ((150, 3, 70), (5, 140, 129)))
out = F.scaled_dot_product_attention(*(t.transpose(1, 2) for t in (query, key, key)), scale=0.3)
out.transpose(1, 2).values().square().sum().backward()
for label, t in ("attention", out), ("d query", query.grad), ("d key", key.grad):
    print(label, [part.square().sum().item() for part in t.unbind()])
