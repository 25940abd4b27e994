"""An argnums that no argument has, inside a vmap."""
import torch
from torch.func import grad, vmap

print(vmap(grad(lambda x, y: (x * y).sum(), argnums=2))(torch.ones(2), torch.ones(2)))  # blame: bad-dims
