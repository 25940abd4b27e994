"""Rescale each update whose length is above one."""
import torch
from torch.func import vmap


def shrink(update):
    return update / update.norm()


def leave(update):
    return update  # blame: branch-alias


def limit(update):
    return torch.cond(update.norm() > 1.0, shrink, leave, (update,))


print(vmap(limit)(torch.tensor([[3.0, 4.0], [0.1, 0.2]])))
