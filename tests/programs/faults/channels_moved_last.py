"""An image with its channels last meets a convolution."""
import torch
from torch import nn
from torch.func import vmap

conv = nn.Conv2d(3, 4, 3)


def f(img):
    h = img.permute(1, 2, 0)  # blame: shape-mismatch
    h = h / 255
    return conv(h.unsqueeze(0)).sum()


vmap(f)(torch.randn(2, 3, 8, 8))
