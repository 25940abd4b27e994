"""A NaN in one branch of a cond that closes over a tensor."""
import torch

shift = torch.tensor([3.0, 0.5])


def high(x):
    return torch.log(x - shift)  # blame: non-finite


x = torch.tensor([1.0, 2.0])
print(torch.cond(x.sum() > 0, high, lambda x: x * 2, (x,)))
