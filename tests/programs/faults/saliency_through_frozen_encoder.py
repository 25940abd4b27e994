"""Input saliency of a classifier that sits on a frozen encoder."""
import torch
from torch import nn
from torch.func import grad, vmap

torch.manual_seed(0)
encoder = nn.Linear(3, 4)
classifier = nn.Linear(4, 2)


def embed(x):
    with torch.no_grad():
        return torch.tanh(encoder(x))  # blame: zero-gradient


def score(x):
    return classifier(embed(x))[1]


print(vmap(grad(score))(torch.randn(3, 3)))
