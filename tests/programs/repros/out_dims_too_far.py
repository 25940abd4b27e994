"""An out_dims that no result has."""
import torch
from torch.func import vmap

print(vmap(lambda x: x.sin() * 2, out_dims=3)(torch.ones(2, 3)))  # blame: bad-dims
