"""Newton's square root, guarded by a cond: each lane takes its own branch and its own steps."""
import torch
from torch import Tensor
from torch.func import grad, vmap


def root(target: Tensor) -> Tensor:
    def is_rough(guess: Tensor) -> Tensor:
        return (guess * guess - target).abs().gt(1e-3)

    def improve(guess: Tensor) -> tuple[Tensor]:
        better = (guess + target / guess) / 2
        return (better,)

    found: Tensor = torch.while_loop(is_rough, improve, (torch.ones_like(target),))[0]
    return found


def signed_root(x: Tensor) -> Tensor:
    chosen: Tensor = torch.cond(x.gt(0), root, lambda negative: negative * 0.1, (x,))
    return chosen


slopes = vmap(grad(signed_root))(torch.tensor([1.0, -4.0, 2.0, 9.0]))
print(slopes.tolist())
