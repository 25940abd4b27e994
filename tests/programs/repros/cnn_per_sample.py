"""Per-image gradients of a small network, with weights too large for the script's text."""
import torch
import torch.nn.functional as F
from torch import nn
from torch.func import functional_call, grad, vmap

torch.manual_seed(0)
net = nn.Sequential(nn.Conv2d(1, 2, 3, padding=1), nn.GroupNorm(1, 2), nn.GELU(), nn.MaxPool2d(2),
                    nn.Flatten(), nn.LayerNorm(18), nn.Linear(18, 5))
params = {name: p.detach() for name, p in net.named_parameters()}


def loss(params, image, label, weight):
    logits = functional_call(net, params, (image[None],))
    return F.cross_entropy(logits, label[None]) * weight.sqrt()  # blame: non-finite


images, labels = torch.randn(3, 1, 6, 6), torch.tensor([0, 4, 2])
print(vmap(grad(loss), in_dims=(None, 0, 0, 0))(params, images, labels, torch.tensor([1., -1, 4])))
