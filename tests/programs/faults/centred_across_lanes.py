"""A vmap rule that takes the mean of the whole batch."""
import torch
from torch.func import vmap


class Centre(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x - x.mean()

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def vmap(info, in_dims, x):
        return x - x.mean(), in_dims[0]  # blame: wrong-rule


print(vmap(Centre.apply)(torch.arange(6.0).reshape(2, 3)))
