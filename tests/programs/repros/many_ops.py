"""Many ops that all lead to one result, so that each must be written rightly."""
import torch
import torch.nn.functional as F
from torch.func import vmap


def features(x, i):
    m, v = x @ x.T + torch.eye(3), x[0]
    parts = [
        2 - x, 2 / x, (-2) ** i, x // 0.3, x % 0.7, -x ** 2, x.clamp(max=0.2), x.clamp(v, v + 1),
        torch.where(x > 0, 1.0, x), x.masked_fill(~(x > 0) & (x < 1), 2.0), x.std(1), x.var(),
        x.std(0, unbiased=False), x.prod(), x.prod(1), x.max(1).values, x.min(), x.argmax(1),
        x.sort(descending=True).values, x.topk(2).indices, x.argsort(), x.cumsum(1), x.amax((0, 1)),
        x.logsumexp(0), x.norm(dim=1), x.norm(1), x.any(), x.flip(0), x.roll(1, 0), x.repeat(2, 1),
        x.permute(1, 0), x.movedim(0, 1), x.unflatten(1, (2, 2)).transpose(0, 2), x.split(3, 1)[1],
        x.chunk(2)[0], x.unbind()[2], x.narrow(1, 1, 2), x.index_select(0, i), x.tril(), m.diag(),
        x.scatter(0, i[:, None], 5.0), x.index_add(0, i, x[:2]), torch.stack([v, v * 2], 1),
        torch.einsum("ij,kj->ik", x, x), torch.outer(v, v), torch.linalg.solve(m, x), m.inverse(),
        torch.linalg.cholesky(m), torch.linalg.det(m), torch.linalg.eigvalsh(m), m.trace(),
        torch.linalg.norm(x), torch.special.expit(x), torch.lerp(x, x * 2, 0.3), x.double(),
        torch.atan2(x, v), torch.add(x, v, alpha=2), x.div(0.3, rounding_mode="floor"),
        F.softplus(x), F.elu(x, 0.5), F.leaky_relu(x, 0.2), F.silu(x), F.log_softmax(x, 1),
        F.pad(x, (1, 0), value=2.0), F.normalize(x), F.mse_loss(x, x * 2), F.logsigmoid(x),
        F.l1_loss(x, x * 2, reduction="none"), F.binary_cross_entropy_with_logits(x, x.sigmoid()),
        F.embedding(i, x), F.avg_pool1d(x, 2), F.one_hot(i, 3), F.nll_loss(x[:2], i),
        torch.zeros_like(x), x.new_full((2,), 3.0), torch.linspace(0, 1, 3), torch.arange(1, 4),
        x.diff(), x.median(), x.erf(), x.round(), x.lgamma(), x.type_as(i), torch.cdist(x, x + 1),
        F.scaled_dot_product_attention(x[None], x[None], x[None], is_causal=True),
        (v - 9).log(),  # blame: non-finite
    ]
    return torch.cat([part.float().reshape(-1) for part in parts])


torch.manual_seed(0)
print(vmap(features)(torch.randn(1, 3, 4), torch.tensor([[2, 0]])))
