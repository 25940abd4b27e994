"""Per-sentence gradients of a mean-pooled scorer, with a shortcut for unpadded input."""
import torch
from torch.func import grad, vmap


def pool(states, keep, dense):
    if dense:  # blame: data-dependent
        return states.mean(0)
    return (states * keep[:, None]).sum(0) / keep.sum()


def score(weight, states, keep):
    dense = (keep == 1).all()
    return torch.tanh(pool(states, keep, dense) @ weight)


torch.manual_seed(1)
states = torch.randn(3, 4, 2)
keep = torch.tensor([[1., 1., 1., 1.], [1., 1., 0., 0.], [1., 1., 1., 0.]])
print(vmap(grad(score), in_dims=(None, 0, 0))(torch.ones(2), states, keep))
