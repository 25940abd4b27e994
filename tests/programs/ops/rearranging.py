"""Pad, roll, flip, repeat, split and reshape, checked by a position-sensitive score."""
import torch
import torch.nn.functional as F
from torch.func import grad, jvp, vmap

x = torch.tensor([[0.5, -1.5, 2.0], [1.25, 0.75, -0.4]])
layouts = {
    "pad": lambda t: F.pad(t, (1, 0, 0, 1), value=0.5),
    "reflect": lambda t: F.pad(t, (2, 1), mode="reflect"),
    "replicate": lambda t: F.pad(t, (1, 2), mode="replicate"),
    "roll": lambda t: t.roll((1, -1), dims=(0, 1)),
    "flat roll": lambda t: torch.roll(t, 2),
    "flip": lambda t: t.flip(-1),
    "repeat": lambda t: t.repeat(2, 1, 2),
    "repeat_interleave": lambda t: t.repeat_interleave(2, dim=0),
    "split": lambda t: torch.cat(t.split([1, 2], dim=1)[::-1], dim=1),
    "chunk": lambda t: t.chunk(2, dim=-1)[0],
    "unbind": lambda t: torch.stack(t.unbind(1)[1:]),
    "unflatten": lambda t: t.flatten().unflatten(0, (3, 2)).movedim(0, 1),
}
for name, layout in layouts.items():

    def score(t):
        out = layout(t).flatten()
        return out.dot(torch.arange(1.0, out.numel() + 1) ** 2) / 10

    print(
        name,
        tuple(layout(x).shape),
        "vmap",
        vmap(score, in_dims=1)(torch.stack([x, x * x], 1)).tolist(),
    )
    print("  grad", grad(score)(x).tolist(), "jvp", jvp(score, (x,), (x.cos(),))[1].item())
