"""Running total of each column of a ledger, through a custom operation."""
import torch
from torch.func import vmap


class RunningTotal(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x.cumsum(0)

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def vmap(info, in_dims, x):
        return x.cumsum(1), 0  # blame: wrong-rule


ledger = torch.arange(9.0).reshape(3, 3)
print(vmap(RunningTotal.apply, in_dims=1)(ledger))
