"""Per-sequence gradients and input saliency of a tiny causal language model."""
import torch
import torch.nn.functional as F
from torch import nn
from torch.func import functional_call, grad, grad_and_value, vmap


class TinyLanguageModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(6, 4)
        self.position = nn.Parameter(torch.randn(3, 4) * 0.3)
        self.norms = nn.ModuleList([nn.LayerNorm(4), nn.LayerNorm(4)])
        self.qkv = nn.Linear(4, 12)
        self.mlp = nn.Sequential(nn.Linear(4, 8), nn.GELU(), nn.Dropout(0.1), nn.Linear(8, 4))

    def forward(self, tokens, gate=1.0):
        h = self.embed(tokens) * gate + self.position
        q, k, v = [
            t.unflatten(-1, (2, 2)).transpose(-3, -2)
            for t in self.qkv(self.norms[0](h)).chunk(3, dim=-1)
        ]
        h = h + F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(-3, -2).flatten(
            -2
        )
        h = h + self.mlp(self.norms[1](h))
        return F.linear(h, self.embed.weight) / 2


torch.manual_seed(7)
model = TinyLanguageModel().eval()
params = {name: p.detach() for name, p in model.named_parameters()}
text = torch.tensor([[1, 4, 1, 0], [5, 2, 3, 3]])


def loss(params, line, gate=1.0):
    return F.cross_entropy(functional_call(model, params, (line[:-1],), {"gate": gate}), line[1:])


print("last logits", model(text[:, :-1])[:, -1].tolist())
grads, losses = vmap(grad_and_value(loss), in_dims=(None, 0))(params, text)
print("losses", losses.tolist())
for name, g in grads.items():
    print(name, g.flatten(1).norm(dim=1).tolist())
print("embedding grad", grads["embed.weight"][0].tolist())
print("norm gain grad", grads["norms.0.weight"].tolist())
print(
    "saliency",
    vmap(grad(loss, argnums=2), in_dims=(None, 0, None))(params, text, torch.ones(3, 1))
    .squeeze(-1)
    .tolist(),
)
