"""Derivative of an Euler-integrated decay with respect to its rate."""
import torch
from torch.func import grad


class Decay:
    def __init__(self):
        self.calls = torch.zeros((), dtype=torch.long)

    def slope(self, y, rate):
        self.calls += 1  # blame: captured-mutation
        return -rate * y


system = Decay()


def final_value(rate):
    y = torch.tensor(1.0)
    for _ in range(4):
        y = y + 0.1 * system.slope(y, rate)
    return y


print(grad(final_value)(torch.tensor(0.7)), system.calls)
