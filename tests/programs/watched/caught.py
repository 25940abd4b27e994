import torch

try:
    torch.vmap(lambda x: x @ torch.ones(5))(torch.ones(2, 3))
except RuntimeError as error:
    print(error)
print(torch.vmap(torch.histc)(torch.ones(2, 3)).shape)
torch.vmap(torch.sin, in_dims=4)(torch.ones(2))
