"""One gradient step on the squared error of predicted star ratings."""
import torch
from torch.func import grad


def loss(weight, reviews, stars):
    logits = reviews @ weight
    choice = logits.argmax(dim=-1)  # blame: zero-gradient
    predicted = choice.float() + 1.0
    return ((predicted - stars) ** 2).mean()


torch.manual_seed(0)
weight = torch.randn(2, 3)
reviews = torch.randn(5, 2)
stars = torch.tensor([1.0, 3.0, 2.0, 3.0, 1.0])
print(grad(loss)(weight, reviews, stars))
