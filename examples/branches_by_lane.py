"""Newton's square root, guarded by a cond: each lane takes its own branch and its own steps."""
import torch
from torch.func import grad, vmap


def root(target):
    def is_rough(guess):
        return (guess * guess - target).abs() > 1e-3

    def improve(guess):
        better = (guess + target / guess) / 2
        return (better,)

    return torch.while_loop(is_rough, improve, (torch.ones_like(target),))[0]


def signed_root(x):
    return torch.cond(x > 0, root, lambda negative: negative * 0.1, (x,))


slopes = vmap(grad(signed_root))(torch.tensor([1.0, -4.0, 2.0, 9.0]))
print(slopes.tolist())
