"""An argnums that no argument has, inside a vmap."""
import torch
from torch.func import grad, vmap

x = torch.ones(2)
print(vmap(grad(lambda x, y: (x * y).sum(), argnums=2))(x, x))  # blame: bad-dims
