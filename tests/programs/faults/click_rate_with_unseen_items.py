"""Mean click rate per shop, counting items that were never shown as zero."""
import torch
from torch.func import vmap


def mean_rate(clicks, views):
    rates = clicks / views
    return torch.nan_to_num(rates, nan=0.0).mean()


clicks = torch.tensor([[2.0, 0.0, 1.0], [0.0, 3.0, 4.0]])
views = torch.tensor([[10.0, 0.0, 4.0], [5.0, 6.0, 8.0]])
print(vmap(mean_rate)(clicks, views))
