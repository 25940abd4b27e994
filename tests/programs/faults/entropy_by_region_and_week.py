"""Average weekly entropy of the product mix in each region."""
import torch
from torch.func import vmap


def entropy(counts):
    shares = counts / counts.sum()
    surprise = -torch.log(shares)  # blame: non-finite [1, 2]
    return (shares * surprise).sum()


sales = torch.tensor([
    [[3., 1., 2.], [2., 2., 2.], [5., 1., 1.], [1., 4., 2.]],
    [[1., 1., 6.], [4., 3., 1.], [7., 0., 2.], [2., 2., 5.]],
])
weekly = vmap(vmap(entropy))(sales)
print(weekly)
print(weekly.mean(dim=1))
