"""Prints tensors of many kinds, plain and wrapped."""
import torch
from torch.func import grad, jvp, vmap

torch.manual_seed(0)
odd = [1, torch.nan, -torch.inf, 0]
for tensor in [
    torch.tensor(3), torch.tensor(2.0), torch.tensor(-0.25, dtype=torch.float64),
    torch.tensor(True), torch.tensor([True, False]), torch.tensor([1, -20], dtype=torch.int32),
    torch.tensor(odd), torch.tensor(odd) / 3, torch.tensor([1e-5, 1]), torch.tensor([1e9, 2e9]),
    torch.tensor([1.0, 2000]), torch.zeros(2), torch.tensor([torch.nan]), torch.tensor(1e-9),
    torch.zeros(0), torch.zeros(2, 0), torch.zeros(0, dtype=torch.int64), torch.arange(40),
    torch.randn(30), torch.rand(7, dtype=torch.float64), torch.arange(24).reshape(2, 3, 4),
    torch.rand(2, 11), torch.arange(2000), torch.rand(50, 50), torch.ones(8, 2, 100),
    torch.rand(2, 3).max(1), torch.rand(2, 3).shape, torch.float32, torch.zeros(1).device,
]:
    print(tensor)
print(f"{torch.tensor(0.5):.2f} {torch.tensor(3)} {torch.ones(1)}", [torch.ones(1)])


def look(x):
    print(x)
    return x.sum()


cube = torch.arange(8.0).reshape(2, 2, 2)
vmap(grad(look), in_dims=1)(cube)
vmap(vmap(look))(cube)
jvp(look, (cube[0],), (cube[1],))
vmap(lambda x: print(f"{x.sum()!r}") or x)(cube)
torch.set_printoptions(precision=2, sci_mode=False, edgeitems=1, threshold=4)
print(torch.rand(3, 3), torch.tensor([1e-5, 100]))
