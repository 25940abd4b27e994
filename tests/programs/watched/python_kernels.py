import torch
from torch.utils._python_dispatch import TorchDispatchMode


@torch.library.custom_op("watched::cube", mutates_args=())
def cube(x: torch.Tensor) -> torch.Tensor:
    return x.pow(3)


class Negating(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        return op(*args, **(kwargs or {})).neg()


x = torch.tensor([2.0] * 20000)
print(cube(x.clone().requires_grad_()))
with Negating():
    x = x.exp()
print(x)
