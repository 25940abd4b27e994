"""Exponentially smooth several channels at once, then one more frame on its own."""
import torch
from torch.func import vmap


class Smoother:
    def __init__(self, rate):
        self.rate = rate
        self.level = torch.zeros(2)

    def step(self, frame):
        blended = (1 - self.rate) * self.level + self.rate * frame
        self.level = blended  # blame: escaped-tensor
        return blended


smoother = Smoother(0.25)
print(vmap(smoother.step)(torch.arange(6.0).reshape(3, 2)))
print(smoother.step(torch.tensor([1.0, -1.0])))
