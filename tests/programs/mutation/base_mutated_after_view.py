"""Views made earlier see later writes to their base, while copies do not."""
import torch
from torch.func import grad, jvp, vmap


def stages(x, gain):
    base = x.clone()
    tail = base[1]
    flipped = base.T
    spread = base[:1].expand(2, 2)
    reshaped = base.reshape(4)
    copied = base.T.reshape(4)
    packed = base.T.contiguous()
    base.mul_(gain)
    base[0] += gain**2
    return {
        "tail": tail,
        "flipped": flipped,
        "spread": spread,
        "reshaped": reshaped,
        "copied": copied,
        "packed": packed,
    }


x = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
gain = torch.tensor(1.5)
values, tangents = jvp(stages, (x, gain), (torch.eye(2), torch.tensor(2.0)))
for name in values:
    dx, dgain = grad(lambda x, g: (stages(x, g)[name] ** 2).sum(), argnums=(0, 1))(x, gain)
    print(
        name,
        values[name].tolist(),
        "tangent",
        tangents[name].tolist(),
        "grad",
        dx.tolist(),
        dgain.item(),
    )

mapped = vmap(stages)(torch.stack([x, -x]), torch.tensor([1.5, 0.5]))
for name in ["tail", "spread", "copied"]:
    print("vmap", name, mapped[name].tolist())


def late_dependence(g):
    buffer = torch.ones(3)
    head = buffer[:2]
    buffer *= g
    return (head**3).sum()


print(
    "view older than the dependence",
    grad(late_dependence)(gain).item(),
    jvp(late_dependence, (gain,), (gain,))[1].item(),
)
