"""An Inf in one image."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import grad, vmap

torch.manual_seed(0)
conv, head = nn.Conv2d(1, 2, 2), nn.Linear(8, 3)


def loss(image: Tensor, label: Tensor) -> Tensor:
    hidden = conv(image[None])  # blame: non-finite [2]
    return F.cross_entropy(head(F.layer_norm(hidden.flatten(1), (8,))), label[None])


images = torch.randn(4, 1, 3, 3)
images[2, 0, 1, 1] = float("inf")
print(vmap(grad(loss))(images, torch.tensor([0, 1, 2, 0])))
