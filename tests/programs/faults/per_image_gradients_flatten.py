"""Per-image gradients of a tiny image scorer."""
import torch
from torch import nn
from torch.func import functional_call, grad, vmap


class Scorer(nn.Module):
    def __init__(self):
        super().__init__()
        self.out = nn.Linear(18, 1)

    def forward(self, images):
        flat = torch.relu(images).flatten(1)  # blame: shape-mismatch
        return self.out(flat)


torch.manual_seed(0)
model = Scorer()
images = torch.randn(4, 2, 3, 3)
print(model(images).shape)


def loss(params, image):
    return functional_call(model, params, (image,)).pow(2).sum()


grads = vmap(grad(loss), in_dims=(None, 0))(dict(model.named_parameters()), images)
print(grads["out.weight"].shape)
