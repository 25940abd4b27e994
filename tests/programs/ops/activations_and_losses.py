"""Common activations and losses with their per-example derivatives."""
import torch
import torch.nn.functional as F
from torch.func import grad, jvp, vmap

x = torch.tensor([-1.3, 0.4, 2.1])
activations = {
    "gelu": F.gelu,
    "gelu tanh": lambda t: F.gelu(t, approximate="tanh"),
    "silu": F.silu,
    "elu": lambda t: F.elu(t, alpha=0.7),
    "leaky_relu": lambda t: F.leaky_relu(t, 0.2),
    "softplus": lambda t: F.softplus(t, beta=2),
    "logsigmoid": F.logsigmoid,
}
for name, f in activations.items():
    print(
        name,
        vmap(f)(x).tolist(),
        "grad",
        vmap(grad(f))(x).tolist(),
        "jvp",
        jvp(f, (x,), (x,))[1].tolist(),
    )

logits = torch.stack([x, x.flip(0) / 2])
labels = torch.tensor([1, 2])
soft = torch.tensor([[0.2, 0.5, 0.3], [0.7, 0.1, 0.2]])
losses = {
    "mse": (F.mse_loss, soft),
    "l1": (lambda z, y: F.l1_loss(z, y, reduction="sum"), soft),
    "smooth_l1": (F.smooth_l1_loss, soft),
    "bce with logits": (F.binary_cross_entropy_with_logits, soft),
    "cross_entropy": (F.cross_entropy, labels),
    "smoothed": (lambda z, y: F.cross_entropy(z, y, label_smoothing=0.2), labels),
    "nll": (
        lambda z, y: F.nll_loss(F.log_softmax(z, -1), y, weight=soft[0], reduction="sum"),
        labels,
    ),
    "kl_div": (lambda z, y: F.kl_div(F.log_softmax(z, -1), y, reduction="sum"), soft),
}
for name, (f, target) in losses.items():
    print(name, vmap(f)(logits, target).tolist(), "grad", vmap(grad(f))(logits, target).tolist())
    print("  jvp of batch", jvp(lambda z: f(z, target), (logits,), (soft,))[1].item())

print("ignored label", grad(lambda z: F.cross_entropy(z, labels, ignore_index=2))(logits).tolist())
